/* Prints a tally as `perf stat` would, in its order, to the output that was asked for. */
#pragma once

#include "stat/conditions.h"
#include "stat/options.h"
#include "stat/tally.h"

struct stat_report {
	const struct stat_options *options;
	struct perf_layout layout;
	const char *name; /* of the output, for errors */
	uint64_t intervals;
	struct control *control;      /* NULL if there is none */
	struct conditions conditions; /* of the runs of -r */
	struct machine_times started;
};

bool stat_report_open(struct stat_report *report, const struct stat_options *options,
		      const struct plan *plan, struct error *error);

/* Gives the status to exit with. */
int stat_report_close(struct stat_report *report, int status);

/* False if nobody reads the output any more. */
bool stat_report_interval(struct stat_report *report, struct tally *tally, uint64_t time_ns);

/* `usage` is NULL unless a command was the target. */
bool stat_report_totals(struct stat_report *report, struct tally *tally,
			const struct command_usage *usage);
