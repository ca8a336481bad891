/* What all runs of the inherit engine share: each event is tried once, and each cgroup found. */
#pragma once

#include "collect/health.h"
#include "collect/inherit/request.h"

struct inherit_setup {
	const struct inherit_request *request;
	const struct inherit_plan *counted;
	struct core_pmus cores;
	struct counter_set set;
	struct health health;
	unsigned inputs;     /* those that a metric needs, or that replace a refused event */
	struct member clock; /* measures the time that those inputs cover */
	VEC(int) cgroup_fds; /* for each of the plan's groups, or -1; empty without -G */
	VEC(int) row_cgroup_fds;
};

/* Fails if nothing can count for lack of permission. Call inherit_setup_done in either case. */
bool inherit_setup_init(struct inherit_setup *setup, const struct inherit_request *request,
			const struct inherit_plan *counted, struct error *error);
void inherit_setup_done(struct inherit_setup *setup);

/* Whether the kernel's refusal left the counter with user mode only. */
bool inherit_setup_narrowed(const struct inherit_setup *setup, size_t counter);
