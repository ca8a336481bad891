/* Looks at active threads between ticks, to learn what they wait for. */
#pragma once

#include "collect/task/process.h"

struct sampled_threads {
	VEC(struct thread *) threads;
	size_t next;
	uint64_t due;
};

/* Threads are freed only in a tick, so the lists hold from the end of one to the next. */
struct wait_sampler {
	struct sampled_threads unsettled, settled;
	unsigned seed;
};

void wait_sampler_choose(struct wait_sampler *sampler, struct process *processes,
			 const struct tracking *tracking);

/* Gives the time when it is next due, or NEVER. */
uint64_t wait_sampler_service(struct wait_sampler *sampler, bool has_targets);
void wait_sampler_done(struct wait_sampler *sampler);
