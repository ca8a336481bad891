/* Scales the kernel's readings into counts, and adds counts up. */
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
	uint64_t unsupported_ns; /* the part of total_ns on a core type that lacks the event */
	enum ptop_status status;
	bool starved; /* it has gaps, and all are threads that never got a counter: see pool.h */
};

static inline bool status_has_number(enum ptop_status status)
{
	return status <= PTOP_PARTIAL;
}

static inline enum ptop_status status_weakest(enum ptop_status a, enum ptop_status b)
{
	return a > b ? a : b;
}

static inline uint64_t saturating_add(uint64_t a, uint64_t b)
{
	return a > UINT64_MAX - b ? UINT64_MAX : a + b;
}

/* Adding an empty reading or count changes no sum. Most of a task's are empty. */
static inline bool reading_is_empty(const struct reading *reading)
{
	return reading->status == PTOP_IDLE &&
	       !(reading->raw | reading->enabled | reading->running | reading->unwatched);
}

static inline bool count_is_empty(const struct count *count)
{
	return count->status == PTOP_IDLE && !(count->value | count->raw | count->total_ns);
}

/* The nearest count to an estimate. */
static inline uint64_t count_round(long double estimate)
{
	return estimate + 0.5L >= (long double)UINT64_MAX ? UINT64_MAX
							  : (uint64_t)(estimate + 0.5L);
}

/* Output and recordings hold these words, so they never change. */
extern const char *const status_names[STATUS_COUNT];

static inline const char *status_name(enum ptop_status status)
{
	return status_names[status];
}

/* Extends a target's reading by the interval that followed it. A zeroed reading is empty. */
void reading_add(struct reading *total, const struct reading *next);

struct count count_from_reading(const struct reading *reading);

/*
 * Adds a term. The sum of a number and an unknown is marked partial: only pool_complete_sum
 * estimates one target from others.
 */
void count_add(struct count *sum, const struct count *term);

/* The share of the target's time that was counted. */
double count_coverage(const struct count *count);

/* False if the target ran on a core type that lacks the event, for long enough to spoil a ratio. */
static inline bool count_suits_ratios(const struct count *count)
{
	return count->unsupported_ns <= count->total_ns / 100;
}
