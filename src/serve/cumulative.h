/* Sums of frames that only ever grow, for each CPU and a bounded number of cgroups and commands. */
#pragma once

#include "model/rollup.h"

#define ODOMETER_OTHER "other"

enum dial_kind {
	DIAL_CPU,
	DIAL_CGROUP,
	DIAL_COMMAND,
	DIAL_KINDS
};

/* One of a row's measures, over all frames. */
struct mileage {
	uint64_t value;
	uint64_t missed_ns; /* that the row ran without being counted */
	bool was_counted, was_unknown;
	struct count latest;
};

struct dial {
	char *label;  /* valid UTF-8 with no control character */
	bool named;   /* else its work goes to "other", and its sums wait in case it comes back */
	bool present; /* in the latest frame */
	uint64_t named_at_ns;
	double heat; /* its recent CPU time */
	struct figures figures;
	UT_hash_handle hh;
	struct mileage measures[];
};

struct odometer {
	size_t most_named; /* of cgroups, and of commands */
	bool one_user;     /* whose commands alone are summed */
	uid_t user;
	struct dial *dials[DIAL_KINDS];
	size_t named[DIAL_KINDS];
	uint64_t elapsed_ns, frames, overflowed_frames, tasks_missed;
};

/* All frames must be of one plan. */
void odometer_add(struct odometer *odometer, const struct frame *frame);
void odometer_done(struct odometer *odometer);

/* Standing still must mean that nothing happened, and zero that nothing ever did. */
static inline bool mileage_known(const struct mileage *mileage)
{
	return status_has_number(mileage->latest.status) &&
	       (mileage->was_counted || !mileage->was_unknown);
}
