/* One run of `ptop stat`: from starting the command to its last counts. */
#pragma once

#include "stat/report.h"

struct run_outcome {
	int status;   /* to exit with */
	bool counted; /* else an error has been reported */
	bool last;    /* a signal or a closed output: no run may follow */
	bool has_usage;
	struct command_usage usage;
};

/* Prints the intervals, and adds the totals to the tally. */
struct run_outcome stat_run(struct stat_report *output, struct tally *tally);
