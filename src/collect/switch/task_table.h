/* The processes and threads that the switch engine knows of, kept current from its slots. */
#pragma once

#include <uthash.h>

#include "collect/cgroups.h"
#include "collect/switch/layout.h"
#include "collect/target_groups.h"
#include "host/proc.h"

struct table_process;

struct table_thread {
	struct task_info info;
	struct table_process *process;
	uint32_t kernel_tid;
	uint64_t seen_ns;   /* the end of its latest slot */
	uint64_t run_delay; /* its total, as of then */
	uint64_t memory_mark;
	struct account *pending; /* this interval's; NULL if it has not run */
	bool announced;
};

struct table_process {
	struct task_info info;
	VEC(struct table_thread *) threads; /* by tid */
	uint64_t cgroup;
	uint64_t seen_ns;
	uint64_t refreshed_at; /* the tick in which its stat file was read */
	unsigned ending;       /* ticks since all its threads began to exit, from 1 */
	bool changed;          /* it is on the task table's list */
	bool current;          /* it is in the table, under its pid */
	bool listed, has_cmdline, has_cgroup, stat_is_old;
	UT_hash_handle hh;
};

struct task_table {
	const struct targets *targets;
	const struct collector_wants *wants;
	struct cgroups *cgroups;
	struct table_process *processes;
	VEC(struct table_process *) changed;
	uint64_t *last_id; /* the engine's: the highest task id so far */
	uint64_t ticks;
	int64_t boot_offset_ns; /* of this time namespace */
	uint64_t command_start_ns;
};

void task_table_init(struct task_table *table, const struct targets *targets,
		     const struct collector_wants *wants, struct cgroups *cgroups,
		     uint64_t *last_id);
void task_table_done(struct task_table *table);

/* Compares the task table with /proc: at the start, and after slots were lost. */
void task_table_scan(struct task_table *table);

/* Slots must come in the order that they were opened. NULL if the task is none of the targets. */
struct table_thread *task_table_take_slot(struct task_table *table, const struct switch_slot *slot);
void task_table_take_exec(struct task_table *table, const struct switch_exec *exec);

/* Adds what has changed to the tick, and forgets what has gone. */
void task_table_report(struct task_table *table, struct tick *tick);
void task_table_describe(struct task_table *table, struct tick *tick);
bool task_table_finished(const struct task_table *table);
