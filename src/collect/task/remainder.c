#include "collect/task/remainder.h"

#include <sys/param.h>

#include "util/clock.h"

#define CPU_TIME_STEP (10 * NS_PER_MS) /* of /proc/stat */

void remainder_open_command(struct remainder *remainder, const struct counter_set *set,
			    pid_t command)
{
	struct group_target tree = {
		.pid = command, .cpu = ANY_CPU, .inherit = true, .enable_on_exec = true
	};
	struct member clock;
	struct event event;
	struct error error;

	event_parse(&event, "task-clock", &error);
	member_prepare(&clock, &event, SCOPE_TASK, set->cores);
	remainder->tree_clock = group_open(&clock, 1, set->cores, tree);
	remainder->tree_counters = target_groups_open_software(set, tree);
}

void remainder_drop_counters(struct remainder *remainder)
{
	target_groups_close(remainder->tree_counters);
	remainder->tree_counters = NULL;
	remainder->read_ahead.len = 0;
}

void remainder_done(struct remainder *remainder)
{
	remainder_drop_counters(remainder);
	group_close(remainder->tree_clock);
	vec_free(&remainder->totals);
	vec_free(&remainder->read_ahead);
}

static bool is_whole(const struct reading *reading)
{
	return reading->status == PTOP_EXACT && reading->running >= reading->enabled &&
	       !reading->unwatched;
}

static void sum_cpus(const struct tick *tick, struct reading *totals)
{
	for (size_t i = 0; i < tick->measures; i++) {
		totals[i] = reading_whole(0, 0);
		for (size_t sample = 0; sample < tick->samples.len; sample++) {
			const struct reading *reading = &tick_readings(tick, sample)[i];

			totals[i].raw += reading->raw;
			if (!is_whole(reading))
				totals[i].status = PTOP_UNMONITORED;
		}
	}
}

void remainder_read_totals(struct remainder *remainder, const struct counter_set *set,
			   const struct tick *tick)
{
	remainder->totals.len = 0;
	struct reading *totals = vec_extend(&remainder->totals, set->core_types * tick->measures);

	if (!remainder->read_ahead.len)
		vec_extend(&remainder->read_ahead, tick->measures);
	for (size_t i = 0; i < tick->measures; i++)
		totals[i].status = PTOP_UNMONITORED;
	if (remainder->of_all_tasks)
		births_look(&remainder->births);
	if (remainder->of_machine)
		sum_cpus(tick, totals);
	if (remainder->tree_clock)
		group_read(remainder->tree_clock, &totals[INPUT_CPU_TIME]);
	if (remainder->tree_counters)
		target_groups_read(remainder->tree_counters, totals + INPUT_COUNT);
}

/* The longest time that any counter was enabled, for the thread whose samples start at `first`. */
static uint64_t time_by_counters(const struct tick *tick, size_t first)
{
	const struct sample *samples = tick->samples.items;
	uint64_t longest = 0;

	for (size_t measure = INPUT_COUNT; measure < tick->measures; measure++) {
		uint64_t time = 0;

		for (size_t i = first; i < tick->samples.len && samples[i].kind == ROW_THREAD &&
				       samples[i].id == samples[first].id;
		     i++)
			time += tick_readings(tick, i)[measure].enabled;
		longest = MAX(longest, time);
	}
	return longest;
}

/* A process's clock and counters differ a little. Taking the greater avoids a false remainder. */
static uint64_t time_in_tasks(const struct tick *tick)
{
	uint64_t total = 0, by_clock = 0, by_counters = 0;

	for (size_t i = 0; i < tick->samples.len; i++) {
		const struct reading *readings = tick_readings(tick, i);

		if (tick->samples.items[i].kind == ROW_PROCESS) {
			total += MAX(by_clock, by_counters);
			by_clock = readings[INPUT_CPU_TIME].raw;
			by_counters = 0;
		} else if (tick->samples.items[i].kind == ROW_THREAD &&
			   !tick->samples.items[i].core_index) {
			by_counters += time_by_counters(tick, i);
		}
	}
	return total + MAX(by_clock, by_counters);
}

static uint64_t count_in_tasks(const struct tick *tick, size_t measure, unsigned proc_fallback)
{
	uint64_t total = 0;

	for (size_t i = 0; i < tick->samples.len; i++) {
		const struct reading *readings = tick_readings(tick, i);

		if (tick->samples.items[i].kind != ROW_THREAD)
			continue;
		total += readings[measure].raw;
		for (int input = 0; readings[measure].status != PTOP_EXACT && input < INPUT_COUNT;
		     input++)
			if (proc_fallback & INPUT_BIT(input))
				total += readings[input].raw;
	}
	return total;
}

/* Replaces each counter's total with its remainder. Gives whether any event is left over. */
static bool subtract_tasks(struct remainder *remainder, const struct plan *plan,
			   const struct tick *tick)
{
	bool any = false;

	for (size_t i = INPUT_COUNT; i < tick->measures; i++) {
		const struct plan_counter *counter = &plan->counters.items[i - INPUT_COUNT];
		struct reading *total = &remainder->totals.items[i];
		bool is_clock = event_is_clock(&counter->event);

		/* A CPU's clocks and cycles go on while it idles, and estimates do not subtract. */
		if (!is_whole(total) || (remainder->of_machine &&
					 (is_clock || counter->event.class != EVENT_SOFTWARE))) {
			*total = reading_unknown(PTOP_UNMONITORED, 0);
			continue;
		}
		uint64_t seen = count_in_tasks(tick, i, counter->proc_fallback) +
				remainder->read_ahead.items[i];

		remainder->read_ahead.items[i] = excess(seen, total->raw);
		*total = reading_whole(excess(total->raw, seen), 1);
		any |= total->raw && !is_clock && counter->event.class == EVENT_SOFTWARE;
	}
	return any;
}

static struct reading *add_unknown_row(struct tick *tick)
{
	struct reading *readings =
		tick_add_sample(tick, (struct sample){ .kind = ROW_UNATTRIBUTED });

	for (size_t i = INPUT_CPU_TIME; i < tick->measures; i++)
		readings[i] = reading_unknown(PTOP_UNMONITORED, 0);
	return readings;
}

void remainder_add_row(struct remainder *remainder, const struct plan *plan, struct tick *tick)
{
	struct reading *totals = remainder->totals.items;
	size_t missed = remainder->of_all_tasks ? births_missed(&remainder->births, tick) : 0;

	tick->summary.tasks_missed = missed;
	/* With no total to subtract from, the row can say only that some work is missing. */
	if (totals[INPUT_CPU_TIME].status != PTOP_EXACT) {
		if (missed)
			add_unknown_row(tick);
		return;
	}
	uint64_t seen_ns = time_in_tasks(tick);
	uint64_t *ahead_ns = &remainder->read_ahead.items[INPUT_CPU_TIME];
	uint64_t left_ns = excess(totals[INPUT_CPU_TIME].raw, seen_ns + *ahead_ns);
	uint64_t noise_ns = 2 * NS_PER_MS + seen_ns / 100;
	bool events_left = subtract_tasks(remainder, plan, tick) && !remainder->of_machine;

	/* Carried for one interval only, since the two clocks also drift apart. */
	*ahead_ns = excess(seen_ns, totals[INPUT_CPU_TIME].raw);
	for (size_t i = 0; remainder->of_machine && i < tick->samples.len; i++)
		noise_ns += tick->samples.items[i].kind == ROW_CPU ? 2 * CPU_TIME_STEP : 0;
	if (left_ns <= noise_ns && !events_left && !missed)
		return;
	struct reading *readings = add_unknown_row(tick);

	for (size_t i = INPUT_COUNT; i < tick->measures; i++)
		readings[i] = totals[i];
	/* The time is a difference between two kinds of clock, so it is marked as partial. */
	readings[INPUT_CPU_TIME] = reading_whole(left_ns, left_ns + 1);
	readings[INPUT_CPU_TIME].unwatched = 1;
}
