#include "collect/turns.h"

#include <sys/param.h>

#include "counter/probe.h"
#include "util/clock.h"

#define SHORTEST_PERIOD (20 * NS_PER_MS)
#define USUAL_PERIOD (80 * NS_PER_MS)
#define PERIOD_FOR_EACH_CPU (4 * NS_PER_MS) /* a change of turn interrupts every CPU */
#define FIRST_RETRY_PAUSE (2 * NS_PER_S)
#define LONGEST_RETRY_PAUSE (16 * NS_PER_S)

static bool any_starved(const struct reading *readings, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (readings[i].status == PTOP_EXACT &&
		    readings[i].running < readings[i].enabled / 2)
			return true;
	return false;
}

struct fitting {
	const struct counter_set *tasks;
	bool fits;
};

static void fit_on_core_type(size_t core_type, int cpu, void *context)
{
	struct fitting *fitting = context;
	const struct counter_set *tasks = fitting->tasks;
	struct reading *readings =
		xcalloc(tasks->core_types * plan_measures(tasks->plan), sizeof(*readings));
	struct target_groups *own =
		target_groups_open(tasks, (struct group_target){ .pid = 0, .cpu = cpu });

	(void)core_type;
	target_groups_read(own, readings);
	target_groups_close(own);
	fitting->fits &= !any_starved(readings, tasks->plan->counters.len);
	free(readings);
}

void turns_retry(struct turns *turns, const struct counter_set *tasks)
{
	struct fitting fitting = { tasks, .fits = true };

	probe_on_each_core_type(tasks->cores, fit_on_core_type, &fitting);
	turns->active = !fitting.fits;
	turns->retry_pause = MIN(turns->retry_pause + FIRST_RETRY_PAUSE, LONGEST_RETRY_PAUSE);
	turns->retry_due = now_ns() + turns->retry_pause;
}

bool turns_retry_is_due(const struct turns *turns)
{
	return turns->active && !turns->paused && now_ns() >= turns->retry_due;
}

void turns_start(struct turns *turns, const struct cpus *cpus, const struct counter_set *tasks)
{
	*turns = (struct turns){ .possible = cpus->set->uses_core && tasks->uses_core };
	if (turns->possible)
		turns_retry(turns, tasks);
}

void turns_review(struct turns *turns, const struct tick *tick)
{
	for (size_t i = 0; turns->possible && !turns->active && i < tick->samples.len; i++)
		turns->active = tick->samples.items[i].kind == ROW_THREAD &&
				any_starved(tick_readings(tick, i), tick->measures);
}

/* At most, a sampler takes a counter for its event and two for IPC. */
static bool sampler_fits(const struct core_pmus *cores)
{
	static const char *const names[] = { "cycles", "instructions", "instructions" };
	struct member members[ARRAY_LEN(names)];
	struct event event;
	struct error error;

	for (size_t i = 0; i < ARRAY_LEN(names); i++) {
		event_parse(&event, names[i], &error);
		member_prepare(&members[i], &event, SCOPE_TASK, cores);
	}
	return probe_runs_everywhere(members, ARRAY_LEN(names), cores);
}

uint64_t turns_service(struct turns *turns, const struct cpus *cpus,
		       const struct collector_wants *wants)
{
	uint64_t now = now_ns();

	bool sampling = wants->sampling || wants->alert_sampling;

	if (sampling != turns->sampling)
		turns->for_sampler = sampling && cpus->set->uses_core && !turns->active &&
				     !sampler_fits(cpus->set->cores);
	turns->sampling = sampling;
	if (!turns->active && !turns->for_sampler) {
		turns->paused = false;
		return NEVER;
	}
	if (now < turns->due)
		return turns->due;
	uint64_t period = MAX(USUAL_PERIOD, cpus->by_number.len * PERIOD_FOR_EACH_CPU);

	period = MIN(period, wants->interval_ns / 3);
	period = MAX(period, SHORTEST_PERIOD);
	if (turns->due)
		turns->paused = !turns->paused;
	/* The view on screen gets three quarters. Jitter avoids locking onto a task's period. */
	uint64_t turn = turns->paused == (wants->view == SCOPE_TASK) ? period * 3 / 4 : period / 4;

	turns->jitter = turns->jitter * 1664525U + 1013904223U;
	turns->due = now + turn * (96 + (turns->jitter >> 26)) / 128;
	return turns->due;
}
