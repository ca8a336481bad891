/* A tally as the lines that `perf stat` would print, in its order. */
#pragma once

#include "output/perf_stat.h"
#include "stat/tally.h"

/* Sets the layout's width of units. */
void results_fit_layout(const struct plan *plan, struct perf_layout *layout);

/* The tally must be finished. */
void results_print(const struct tally *tally, const struct perf_layout *layout);

/* For under the table: why counts are missing, where the user can do something about it. */
void results_explain_gaps(const struct tally *tally, FILE *out);
