/* The rows of each run's frame, averaged over the runs of -r. */
#pragma once

#include <uthash.h>

#include "collect/inherit/engine.h"
#include "model/frame.h"
#include "stat/selection.h"

/* A running mean and variance. A long double holds a 64-bit count exactly. */
struct spread {
	uint64_t runs;
	long double mean, squares;
};

/* The standard error of the mean; and that as a percentage of the mean. */
double spread_error(const struct spread *spread);
double spread_percent(const struct spread *spread);

struct tally_cell {
	struct count sum;     /* over the runs */
	struct spread spread; /* over those that had a number */
	unsigned targets;     /* on which it counted, in the latest run */
};

struct tally_row {
	struct row_name name;
	uint64_t runs;
	struct tally_cell *cells; /* plan_measures() of them */
	struct figures figures;   /* of the mean run, after tally_finish */
	UT_hash_handle hh;
};

struct tally {
	struct inherit_setup *setup;
	const struct selection *selection;
	bool lost_counters; /* in some run, to a set-user-id program */
	struct tally_row *rows;
	struct spread elapsed; /* in nanoseconds */
	VEC(uint64_t) run_times;
	uint64_t stopped_ns; /* of the run to be added: what elapsed besides its frame's interval */
};

/* `frame` was made from `tick`, which came from `engine`. */
void tally_add_run(struct tally *tally, const struct engine *engine, const struct frame *frame,
		   const struct tick *tick);

/* Sorts the rows, and works out their metrics. */
void tally_finish(struct tally *tally);

/* Leaves it empty, and fit for more runs. */
void tally_clear(struct tally *tally);
