/*
 * Shares the core's counters between per-CPU and per-task groups.
 *
 * The kernel places per-CPU groups first and never rotates between the two kinds. Where both do
 * not fit, the per-CPU groups are switched off for part of each period.
 */
#pragma once

#include "collect/cpus.h"
#include "collect/source.h"

struct turns {
	bool possible; /* both kinds want the core's counters */
	bool active;
	uint64_t due;
	uint32_t jitter;
};

/* Call with the per-CPU groups open, and no task's. */
void turns_start(struct turns *turns, const struct cpus *cpus, const struct counter_set *tasks);

/* Starts taking turns if a tick shows that tasks have come to be short of counters. */
void turns_review(struct turns *turns, const struct tick *tick);

/* Gives the time of the next change of turn, or NEVER. */
uint64_t turns_service(struct turns *turns, struct cpus *cpus, const struct source_wants *wants);
