/* What each command measured in each round, and what follows from that. */
#pragma once

#include "collect/inherit/setup.h"
#include "compare/options.h"
#include "model/value.h"
#include "process/words.h"
#include "stat/conditions.h"

/* The counters follow these. */
enum basic_measure {
	MEASURE_WALL_TIME,
	MEASURE_CPU_TIME,
	MEASURE_USER_TIME,
	MEASURE_SYSTEM_TIME,
	MEASURE_RUN_DELAY,
	MEASURE_MAX_RSS,
	BASIC_MEASURES,
};

#define NO_MEASURE SIZE_MAX

struct compared_measure {
	const char *name;
	const char *unit; /* "s", "bytes", "count", or an event's own */
	enum event_mode mode;
	size_t counter; /* of the plan */
	double scale;   /* from the count to the unit */
};

/* One measure of one command. */
struct run_series {
	double *values; /* one for each round; NaN where the run had no number */
	enum ptop_status status;
	enum ptop_status gap; /* why some run had no number, or PTOP_IDLE */
	double mean, deviation, median, min, max;
	size_t outliers;
	struct paired_change change; /* from the baseline */
};

/* A change in seconds for each run, with half the width of its 95% interval. */
struct amount {
	double seconds, error;
};

struct cause {
	const char *key, *title;
	struct amount change;
};

struct function_change {
	char *symbol;         /* untrusted */
	double before, after; /* seconds of CPU time in a run */
	struct amount change;
};

/* One of the commands. */
struct side {
	const char *text; /* untrusted */
	char label[sizeof("command A")];
	struct words words;
	struct run_series *series; /* one for each measure */
	VEC(struct cause) causes;  /* They add up to the change in mean wall time. */
	VEC(struct function_change) functions;
};

struct compare_result {
	const struct compare_options *options;
	VEC(struct compared_measure) measures;
	size_t metric;               /* the measure that decides */
	size_t cycles, instructions; /* or NO_MEASURE */
	struct side sides[MOST_COMMANDS];
	struct conditions conditions[MOST_COMMANDS];
	size_t side_count;
	size_t rounds, warmup_rounds, function_rounds;
	bool interrupted;
	warnings warnings;
};

/* `setup` must outlast the result. Call compare_result_done whether or not this succeeds. */
bool compare_result_init(struct compare_result *result, const struct compare_options *options,
			 const struct inherit_setup *setup, struct error *error);
void compare_result_done(struct compare_result *result);

/* Notes a number of the round that is under way. */
void compare_result_note(struct compare_result *result, struct side *side, size_t measure,
			 struct value value);

/* Works out the summaries and the verdicts, from the rounds that were finished. */
void compare_result_finish(struct compare_result *result);

/* Whether the whole interval of the deciding measure lies above --fail-above. */
bool side_fails(const struct compare_result *result, const struct side *side);

static inline char side_letter(const struct compare_result *result, const struct side *side)
{
	return (char)('A' + (side - result->sides));
}
