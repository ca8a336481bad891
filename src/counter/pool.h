/*
 * Estimates for the threads in a sum that had a counter too briefly, or never.
 *
 * The kernel rotates groups only every few milliseconds, so a thread that runs in short bursts may
 * never get a turn. Its missing time is estimated from the rate of the sum's other threads. A sum
 * keeps a pool for each core type, because core types count at different rates.
 */
#pragma once

#include <stddef.h>

#include "counter/count.h"

/* A zeroed pool is empty. */
struct pool {
	double events, counted_ns; /* their ratio is the rate for estimates */
	uint64_t uncounted_ns;     /* the time that needs an estimate */
	uint64_t estimate;         /* what the sum's value holds for that time at present */
};

/* Call these two beside count_add, for the same term. */
void pool_add_reading(struct pool *pool, const struct reading *reading);
void pool_add(struct pool *pool, const struct pool *term);

/*
 * Puts the pools' estimates into their sum. `pools` has `count` of them, `stride` apart.
 * The sum can be extended and completed again afterwards.
 */
void pool_complete_sum(struct count *sum, struct pool *pools, size_t count, size_t stride);
