/* The figures that perf prints beside an event, such as instructions for each cycle. */
#pragma once

#include "output/perf_stat.h"
#include "stat/tally.h"

/* Appends those that the row's counts allow. An unknown one is left out. */
void derive_figures(const struct inherit_setup *setup, const struct tally_row *row, size_t counter,
		    perf_figures *figures);

/* For --metric-only. Every row gets the same figures, known or not, and no rates. */
void derive_columns(const struct inherit_setup *setup, const struct tally_row *row, size_t counter,
		    perf_figures *figures);

struct perf_figure figure_of(struct value value, enum figure_style style, const char *unit);
