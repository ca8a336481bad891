/* From what the kernel reports to a corrected count, and from counts to their sum. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include <ptop/status.h>

#define STATUS_COUNT (PTOP_NOT_SUPPORTED + 1)

/* One event's change on one target over one interval. */
struct reading {
	uint64_t raw;
	uint64_t enabled;        /* nanoseconds that the target ran while watched */
	uint64_t running;        /* the part of them in which the event had a counter */
	uint64_t unwatched;      /* nanoseconds that it ran with no counter attached */
	enum ptop_status status; /* PTOP_EXACT if the numbers were read, else why they were not */
};

/* A zeroed count is idle, which is the empty sum. */
struct count {
	uint64_t value;
	uint64_t raw;
	uint64_t counted_ns;
	uint64_t total_ns;
	enum ptop_status status;
};

static inline bool status_has_number(enum ptop_status status)
{
	return status <= PTOP_PARTIAL;
}

static inline enum ptop_status status_weakest(enum ptop_status a, enum ptop_status b)
{
	return a > b ? a : b;
}

const char *status_name(enum ptop_status status);

/* Extends a target's reading by the interval that followed it. A zeroed reading is empty. */
void reading_add(struct reading *total, const struct reading *next);

struct count count_from_reading(const struct reading *reading);

/* A number plus an unknown is partial; nothing is extrapolated across targets. */
void count_add(struct count *sum, const struct count *term);

/* The share of the target's time that was counted. */
double count_coverage(const struct count *count);
