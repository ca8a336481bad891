/* What the monitor's two engines share: the plan's counters, and the machine's CPUs and cgroups. */
#pragma once

#include "collect/cgroups.h"
#include "collect/quotas.h"
#include "collect/turns.h"

struct machine {
	const struct targets *targets;
	const struct collector_wants *wants;
	struct core_pmus cores;
	struct counter_set sets[SCOPE_COUNT];
	struct load load;
	struct cpus cpus;
	struct cgroups cgroups;
	struct quotas quotas;
	struct turns turns;
	size_t descriptors; /* that counters may take */
};

/* The sets must be prepared. The switch engine's per-CPU set must hold the tasks' groups too. */
struct engine *task_engine_new(struct machine *machine);
struct engine *switch_engine_new(struct machine *machine, struct error *error);

struct switch_cost {
	double ns_each;       /* for one switch */
	double machine_share; /* of all CPUs' time, in percent */
};

/* Times the BPF program for a few milliseconds, whose counts are lost. */
struct switch_cost switch_engine_measure(struct engine *engine);

/* What the task engine would add to a switch between two threads that have counters. */
double task_engine_switch_ns(struct machine *machine);
