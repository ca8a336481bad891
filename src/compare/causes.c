/*
 * Wall time is time on a CPU plus waiting, and time on a CPU is instructions / IPC / clock speed.
 * A change in a product is shared among its factors by their logarithms, with the logarithmic mean
 * as the weight, which makes the parts add up exactly.
 */
#include "compare/causes.h"

#include <math.h>

#define PARALLEL_FROM 1.1 /* CPUs in use */

struct pair {
	const struct run_series *before, *after; /* each has one for each measure */
	size_t rounds;
};

/* One term of a cause: a weight times the change in a measure, or in its logarithm. */
struct term {
	size_t measure;
	double weight;
	bool logarithmic;
};

/* A round's share in the term, to first order. The shares' mean is the term itself. */
static double term_in_round(const struct pair *pair, struct term term, size_t round)
{
	const struct run_series *before = &pair->before[term.measure];
	const struct run_series *after = &pair->after[term.measure];

	if (!term.logarithmic)
		return term.weight * (after->values[round] - before->values[round]);
	return term.weight * (log(after->mean / before->mean) + after->values[round] / after->mean -
			      before->values[round] / before->mean);
}

/* The cause is the change in one measure, less that in another, which may be NO_MEASURE. */
static struct amount amount_of(const struct pair *pair, struct term plus, struct term minus)
{
	struct sample_moments moments = { 0 };

	for (size_t i = 0; i < pair->rounds; i++)
		moments_add(&moments, term_in_round(pair, plus, i) - term_in_round(pair, minus, i));
	return (struct amount){ moments.mean, moments_half_width(&moments) };
}

static bool is_whole(const struct pair *pair, size_t measure)
{
	if (measure == NO_MEASURE)
		return false;
	const struct run_series *before = &pair->before[measure], *after = &pair->after[measure];

	return status_weakest(before->status, after->status) < PTOP_PARTIAL && !before->gap &&
	       !after->gap && before->mean > 0 && after->mean > 0;
}

static double logarithmic_mean(double a, double b)
{
	return fabs(a / b - 1) < 1e-9 ? a : (a - b) / log(a / b);
}

static double cpus_in_use(const struct run_series *series)
{
	return series[MEASURE_CPU_TIME].mean / series[MEASURE_WALL_TIME].mean;
}

static void add_cause(struct side *side, const char *key, const char *title, struct amount change)
{
	*vec_push(&side->causes) = (struct cause){ key, title, change };
}

/* The time that the counters of cycles and instructions cover, or NO_MEASURE. */
static size_t counted_time(const struct compare_result *result, const struct pair *pair)
{
	if (!is_whole(pair, result->cycles) || !is_whole(pair, result->instructions))
		return NO_MEASURE;
	enum event_mode mode = result->measures.items[result->cycles].mode;
	size_t time = mode == MODE_USER ? MEASURE_USER_TIME : MEASURE_CPU_TIME;

	return mode == result->measures.items[result->instructions].mode && is_whole(pair, time)
		       ? time
		       : NO_MEASURE;
}

void causes_find(const struct compare_result *result, struct side *side)
{
	static const struct term nothing = { MEASURE_WALL_TIME, .weight = 0 };
	const struct pair pair = { result->sides[0].series, side->series, result->rounds };

	if (!is_whole(&pair, MEASURE_CPU_TIME))
		return;
	/* CPU time is spread over the most CPUs that either used, so that no wait is negative. */
	double cpus = fmax(1, fmax(cpus_in_use(pair.before), cpus_in_use(pair.after)));
	size_t time = counted_time(result, &pair);

	if (time == NO_MEASURE) {
		add_cause(side, "user_time", "user time",
			  amount_of(&pair, (struct term){ MEASURE_USER_TIME, 1 / cpus }, nothing));
	} else {
		double weight =
			logarithmic_mean(pair.before[time].mean, pair.after[time].mean) / cpus;
		struct term instructions = { result->instructions, weight, true };
		struct term cycles = { result->cycles, weight, true };

		add_cause(side, "instructions", "instructions",
			  amount_of(&pair, instructions, nothing));
		add_cause(side, "ipc", "IPC", amount_of(&pair, cycles, instructions));
		add_cause(side, "clock_speed", "clock speed",
			  amount_of(&pair, (struct term){ time, weight, true }, cycles));
	}
	if (time != MEASURE_CPU_TIME)
		add_cause(
			side, "system_time", "system time",
			amount_of(&pair, (struct term){ MEASURE_SYSTEM_TIME, 1 / cpus }, nothing));
	add_cause(side, "waiting", cpus > PARALLEL_FROM ? "waiting and idle CPUs" : "waiting",
		  amount_of(&pair, (struct term){ MEASURE_WALL_TIME, 1 },
			    (struct term){ MEASURE_CPU_TIME, 1 / cpus }));
}
