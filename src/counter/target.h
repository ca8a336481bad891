/* What a counter is opened on. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "counter/pmu.h"

#define ANY_TASK (-1)
#define ANY_CPU (-1)

struct group_target {
	pid_t pid; /* a thread; 0 is the caller, and ANY_TASK whatever runs on `cpu` */
	int cpu;   /* ANY_CPU is wherever the thread runs */
	bool inherit;
	bool enable_on_exec;
	bool stopped;   /* it waits for group_enable */
	bool in_cgroup; /* only what runs on `cpu` in the cgroup whose directory is `cgroup_fd` */
	int cgroup_fd;
};

/* How many core types the target can run on, and so how many rows of readings it has. */
static inline size_t target_core_types(struct group_target target, const struct core_pmus *cores)
{
	return target.cpu == ANY_CPU && cores->count > 1 ? cores->count : 1;
}
