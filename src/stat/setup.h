/* A selection made ready to open: each event tried once, and each cgroup found. */
#pragma once

#include "collect/target_groups.h"
#include "stat/selection.h"

struct counter_probe {
	bool made, failed;
};

struct setup {
	const struct stat_request *request;
	const struct selection *selection;
	const struct plan *plan;
	struct core_pmus cores;
	struct counter_set set;
	struct counter_probe *probes; /* one for each counter, filled in as the need arises */
	unsigned inputs;     /* those that a metric needs, or that stand in for a refused event */
	struct member clock; /* times the target for them */
	VEC(int) cgroup_fds; /* for each of the plan's groups, or -1; empty without -G */
};

/* Fails if permission is why nothing can count. Call setup_done afterwards in either case. */
bool setup_init(struct setup *setup, const struct stat_request *request,
		const struct selection *selection, struct error *error);
void setup_done(struct setup *setup);

/* Whether the kernel's refusal left the counter with user mode only. */
bool setup_narrowed(const struct setup *setup, size_t counter);
