/* `ptop stat`: each run is a pipeline from the inherit engine to a sink that sums and prints. */
#pragma once

#include "stat/report.h"

struct run_outcome {
	int status;   /* to exit with */
	bool counted; /* else an error has been reported */
	bool last;    /* no run may follow */
	bool has_usage;
	struct command_usage usage;
	struct child_account account; /* if it has usage */
	uint64_t elapsed_ns;
};

/*
 * Prints the intervals, and adds the totals to the tally. Without intervals it prints only errors,
 * and `output` needs nothing but its options.
 */
struct run_outcome stat_run_once(struct stat_report *output, struct tally *tally);

/* Gives the status to exit with. */
int stat_run(struct stat_options *options);
