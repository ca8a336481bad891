/* The time that threads spent off the CPU, by what they waited for, and the readings made of it. */
#pragma once

#include "counter/count.h"
#include "model/wait_kind.h"

/* How many of a task's threads are at rest in each kind of wait. */
struct resting {
	uint32_t threads[RESTING_KINDS];
};

struct waits {
	uint64_t ns[WAIT_KINDS]; /* WAIT_NONE's is the time on a CPU */
	uint64_t throttled_ns;   /* a part of WAIT_CPU's */
	unsigned estimated;      /* INPUT_BIT of each input that is an estimate */
	bool throttling_unknown;
};

static inline bool wait_is_rest(enum wait_kind kind)
{
	return kind >= FIRST_RESTING_KIND;
}

static inline bool wait_is_hold(enum wait_kind kind)
{
	return kind != WAIT_NONE && !wait_is_rest(kind);
}

static inline void resting_count(struct resting *resting, enum wait_kind kind)
{
	if (wait_is_rest(kind))
		resting->threads[kind - FIRST_RESTING_KIND]++;
}

void waits_add(struct waits *sum, const struct waits *term);
void waits_add_resting(struct waits *waits, const struct resting *resting, uint64_t interval_ns);

/*
 * Makes one thread's times add up to the time that it lived. A difference within the tolerance is
 * spread over its waits. Beyond it, missing time is unknown, and the waits are marked as estimates.
 */
void waits_fit(struct waits *waits, uint64_t lived_ns, uint64_t tolerance_ns);

/* Sets the readings of WAIT_INPUTS in a row of readings. */
void waits_to_readings(const struct waits *waits, struct reading *readings);
