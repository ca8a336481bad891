#include "doctor/examination.h"

#include <errno.h>
#include <sched.h>
#include <sys/param.h>

#include "counter/kernel.h"
#include "doctor/trial.h"
#include "util/clock.h"

#define BRIEF_NS (2 * NS_PER_MS)
#define PATIENT_NS (100 * NS_PER_MS) /* long enough for a turn beside another program's groups */

static const char *const names[] = {
	"cycles",
	"instructions",
	"task-clock",
	"branches",
	"branch-misses",
	"cache-references",
	"cache-misses",
	"stalled-cycles-frontend",
	"stalled-cycles-backend",
	"ref-cycles",
	"bus-cycles",
	"L1-dcache-loads",
	"L1-dcache-load-misses",
	"L1-icache-load-misses",
	"LLC-loads",
	"LLC-load-misses",
	"dTLB-loads",
	"dTLB-load-misses",
	"iTLB-load-misses",
	"cpu-clock",
	"page-faults",
	"minor-faults",
	"major-faults",
	"context-switches",
	"cpu-migrations",
	"alignment-faults",
	"emulation-faults",
};

_Static_assert(ARRAY_LEN(names) <= MAX_EXAMINED, "raise MAX_EXAMINED");

static bool counts_cpus(const struct core_pmus *cores)
{
	struct event clock;
	struct error error;

	return event_parse(&clock, "cpu-clock", &error) &&
	       probe_open(&clock, SCOPE_CPU, cores).finding == FOUND_OK;
}

/* A monitor on a machine with no PMU asks this for as long as it runs, so it has to be cheap. */
static bool still_lacks_a_pmu(const struct examination *examination)
{
	const struct proof *earlier = &examination->events[EXAMINED_CYCLES].proof;
	struct core_pmus none = { .count = 0 };
	struct event cycles;
	struct error error;

	return examination->count && earlier->error == ENOENT &&
	       event_parse(&cycles, names[EXAMINED_CYCLES], &error) &&
	       probe_open(&cycles, SCOPE_TASK, &none).error == ENOENT &&
	       counts_cpus(&none) == examination->counts_cpus;
}

void examine(struct examination *examination, const char *root, bool brief)
{
	struct core_pmus cores;
	struct event event;
	struct error error;

	if (brief && still_lacks_a_pmu(examination))
		return;
	*examination = (struct examination){ .count = brief ? EXAMINED_BRIEFLY : ARRAY_LEN(names) };
	facts_read(&examination->facts, root);
	core_pmus_read(&cores, kernel_root());
	for (size_t i = 0; i < examination->count; i++) {
		event_parse(&event, names[i], &error);
		bool hardware = event.class == EVENT_CORE;

		examination->events[i] =
			(struct examined){ names[i], hardware,
					   brief && !hardware
						   ? probe_open(&event, SCOPE_TASK, &cores)
						   : probe_event(&event, &cores) };
	}
	examination->counts_cpus = counts_cpus(&cores);
	if (brief)
		return;
	examination->counters_at_once = probe_counters_at_once(&cores);
	examination->wakeup = probe_wakeup();
}

static const enum quantity quantities[] = {
	[EXAMINED_CYCLES] = QUANTITY_CYCLES, [EXAMINED_INSTRUCTIONS] = QUANTITY_INSTRUCTIONS
};

static bool went_uncounted(const struct trial_result *result, size_t event)
{
	enum ptop_status status = result->values[quantities[event]][0].status;

	return status == PTOP_NOT_COUNTED || status == PTOP_UNMONITORED;
}

void examine_monitor_path(struct examination *examination, bool (*wait)(int fd, uint64_t deadline))
{
	struct trial trial = {
		.engine = ENGINE_TASK,
		.copies = 1,
		.order = { .cpus = { MAX(sched_getcpu(), 0) }, .cpu_count = 1, .cpu_ns = BRIEF_NS },
	};
	struct worker worker = { .wait = wait };
	struct trial_result result;
	struct error error;

	for (size_t i = 0; i < ARRAY_LEN(quantities); i++) {
		if (examination->events[i].proof.finding != FOUND_OK)
			return;
		trial.quantities |= QUANTITY_BIT(quantities[i]);
	}
	if (!worker_start(&worker, &error))
		return;
	bool ran = trial_run(&trial, &worker, &result, &error);

	trial.order.cpu_ns = PATIENT_NS;
	if (ran && (went_uncounted(&result, EXAMINED_CYCLES) ||
		    went_uncounted(&result, EXAMINED_INSTRUCTIONS)))
		ran = trial_run(&trial, &worker, &result, &error);
	worker_stop(&worker);
	for (size_t i = 0; ran && i < ARRAY_LEN(quantities); i++) {
		if (!went_uncounted(&result, i))
			continue;
		examination->events[i].fails_in_monitor = true;
		examination->events[i].proof.finding = FOUND_NEVER_SCHEDULED;
	}
}
