/* The switch engine: the per-CPU groups, charged to tasks by a BPF program at each switch. */
#pragma once

#include "collect/cpus.h"
#include "collect/switch/task_table.h"

struct switch_engine;

struct switch_cost {
	double ns_each;       /* for one switch */
	double machine_share; /* of all CPUs' time, in percent */
};

/* The CPUs' groups must be open, with the tasks' events among them. */
struct switch_engine *switch_engine_new(struct cpus *cpus, struct cgroups *cgroups,
					struct error *error);
void switch_engine_free(struct switch_engine *engine);

/* Takes a few milliseconds, whose counts are lost. */
struct switch_cost switch_engine_measure(struct switch_engine *engine);

/* Its tasks get the ids that follow `last_id`. */
void switch_engine_start(struct switch_engine *engine, const struct targets *targets,
			 const struct collector_wants *wants, uint64_t last_id);

/* Around a change of the CPUs' groups. If the second fails, ticks are empty until one succeeds. */
void switch_engine_detach(struct switch_engine *engine);
bool switch_engine_reattach(struct switch_engine *engine, struct error *error);
bool switch_engine_is_loaded(const struct switch_engine *engine);

/* Call just before the core's counters are lent out, and just after they are back. */
void switch_engine_rest(struct switch_engine *engine, bool resting);

/* Call the first just before the CPUs are read, and the second after. */
void switch_engine_collect(struct switch_engine *engine);
void switch_engine_tick(struct switch_engine *engine, struct tick *tick);

uint64_t switch_engine_service(struct switch_engine *engine);
struct task_table *switch_engine_task_table(struct switch_engine *engine);
