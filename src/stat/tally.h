/* Sites summed into rows, and rows averaged over the runs of -r. */
#pragma once

#include <uthash.h>

#include "model/figures.h"
#include "stat/counting.h"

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
	unsigned sites;       /* on which it counted, in the latest run */
};

struct tally_row {
	struct row_name name;
	uint64_t runs;
	struct tally_cell *cells; /* plan_measures() of them */
	struct figures figures;   /* of the mean run, after tally_finish */
	bool in_run;
	UT_hash_handle hh;
};

struct tally {
	struct setup *setup;
	bool was_stopped; /* on some site, by the kernel */
	struct tally_row *rows;
	struct spread elapsed; /* in nanoseconds */
};

enum tally_span {
	SPAN_LATEST,
	SPAN_TOTAL,
};

void tally_add_run(struct tally *tally, const struct counting *counting, enum tally_span span,
		   uint64_t elapsed_ns);

/* Sorts the rows, and works out their metrics. */
void tally_finish(struct tally *tally);

/* Leaves it empty, and fit for more runs. */
void tally_clear(struct tally *tally);
