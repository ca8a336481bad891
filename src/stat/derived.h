/* The figures that perf prints beside an event, such as instructions for each cycle. */
#pragma once

#include "output/perf_stat.h"
#include "stat/tally.h"

/* Appends those that the row's counts allow. An unknown one is left out. */
void derive_figures(const struct inherit_setup *setup, const struct tally_row *row, size_t counter,
		    perf_figures *figures);
