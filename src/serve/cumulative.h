/* Sums of frames that only ever grow, for CPUs, sockets, and so many cgroups and commands. */
#pragma once

#include "model/rollup.h"

#define SERIES_OTHER "other"

enum series_kind {
	SERIES_CPU,
	SERIES_SOCKET,
	SERIES_CGROUP,
	SERIES_COMMAND,
	SERIES_KINDS
};

/* One of a row's measures, over all frames. */
struct series_total {
	uint64_t value;
	uint64_t missed_ns; /* time in which the row ran without being counted */
	bool was_counted, was_unknown;
	struct count latest;
};

struct series {
	char *label;  /* valid UTF-8 with no control character */
	bool named;   /* if not, its work goes to "other", and its sums are kept for later */
	bool present; /* in the latest frame */
	uint64_t named_at_ns;
	double recent_cpu_ns; /* a moving average, for each frame */
	struct figures figures;
	double amounts[HEADLINE_COUNT]; /* a socket's joules and bytes, summed from its rates */
	UT_hash_handle hh;
	struct series_total measures[];
};

struct cumulative {
	size_t most_named; /* of cgroups, and of commands */
	bool one_user;     /* whose commands alone are summed */
	uid_t user;
	struct series *series[SERIES_KINDS];
	size_t named[SERIES_KINDS];
	uint64_t elapsed_ns, frames, overflowed_frames, tasks_missed;
};

/* All frames must be of one plan. */
void cumulative_add(struct cumulative *cumulative, const struct frame *frame);
void cumulative_done(struct cumulative *cumulative);

/* Omit a series while its count is unknown: Prometheus would read a flat one as idle. */
static inline bool series_total_known(const struct series_total *total)
{
	return status_has_number(total->latest.status) &&
	       (total->was_counted || !total->was_unknown);
}
