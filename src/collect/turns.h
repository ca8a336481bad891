/*
 * Shares the core's counters between per-CPU and per-task groups.
 *
 * The kernel places per-CPU groups first and never rotates between the two kinds. Where both do
 * not fit, the per-CPU groups are switched off for part of each period. A sampler is such a
 * per-task group, with either engine.
 */
#pragma once

#include "collect/cpus.h"
#include "collect/engine.h"

struct turns {
	bool possible; /* both kinds want the core's counters */
	bool active;
	bool sampling, for_sampler; /* there is a sampler; and it does not fit */
	bool paused;                /* the per-CPU groups are to be off */
	uint64_t due;
	uint64_t retry_due, retry_pause; /* for finding that turns are no longer needed */
	uint32_t jitter;
};

/* Call with the per-CPU groups open, and no task's. */
void turns_start(struct turns *turns, const struct cpus *cpus, const struct counter_set *tasks);

/* Starts taking turns if a tick shows that tasks have come to be short of counters. */
void turns_review(struct turns *turns, const struct tick *tick);

/* Whether to call turns_retry, which needs the per-CPU groups on and ptop's own thread's off. */
bool turns_retry_is_due(const struct turns *turns);

/* Stops taking turns if the tasks' groups fit again, as after another program has ended. */
void turns_retry(struct turns *turns, const struct counter_set *tasks);

/* Sets `paused`, and gives the time of the next change of turn, or NEVER. */
uint64_t turns_service(struct turns *turns, const struct cpus *cpus,
		       const struct collector_wants *wants);
