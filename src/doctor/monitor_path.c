#include "doctor/monitor_path.h"

#include <sched.h>
#include <sys/param.h>

#include "doctor/trial.h"
#include "util/clock.h"

#define BRIEF_NS (2 * NS_PER_MS)
#define PATIENT_NS (100 * NS_PER_MS) /* long enough for a turn beside another program's groups */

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
	struct trial trial = { ENGINE_TASK, 0, 1, { { MAX(sched_getcpu(), 0) }, 1, BRIEF_NS } };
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
