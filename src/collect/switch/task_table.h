/* The processes and threads that the switch engine knows of, kept current from its slots. */
#pragma once

#include <uthash.h>

#include "collect/cgroups.h"
#include "collect/switch/layout.h"
#include "collect/task/followed_tasks.h"

struct roster_process;

struct roster_thread {
	struct task_info info;
	struct roster_process *process;
	uint32_t kernel_tid;
	uint64_t seen_ns;   /* the end of its latest slot */
	uint64_t run_delay; /* its total, as of then */
	uint64_t memory_mark;
	struct account *pending; /* this interval's; NULL if it has not run */
	bool announced;
};

struct roster_process {
	struct task_info info;
	VEC(struct roster_thread *) threads; /* by tid */
	uint64_t cgroup;
	uint64_t seen_ns;
	uint64_t refreshed_at; /* the tick in which its stat file was read */
	unsigned ending;       /* ticks since all its threads began to exit, from 1 */
	bool changed;          /* it is on the roster's list */
	bool current;          /* it is in the table, under its pid */
	bool listed, has_cmdline, has_cgroup, stat_is_old;
	UT_hash_handle hh;
};

struct roster {
	const struct targets *targets;
	const struct source_wants *wants;
	struct cgroups *cgroups;
	struct roster_process *processes;
	VEC(struct roster_process *) changed;
	uint64_t next_id;
	uint64_t ticks;
	int64_t boot_offset_ns; /* of this time namespace */
	uint64_t command_start_ns;
};

void roster_init(struct roster *roster, const struct targets *targets,
		 const struct source_wants *wants, struct cgroups *cgroups, uint64_t last_id);
void roster_done(struct roster *roster);

/* Compares the roster with /proc: at the start, and after slots were lost. */
void roster_scan(struct roster *roster);

/* Slots must come in the order that they were opened. NULL if the task is none of the targets. */
struct roster_thread *roster_take_slot(struct roster *roster, const struct switch_slot *slot);
void roster_take_exec(struct roster *roster, const struct switch_exec *exec);

/* Adds what has changed to the tick, and forgets what has gone. */
void roster_report(struct roster *roster, struct tick *tick);
void roster_describe(struct roster *roster, struct tick *tick);
bool roster_finished(const struct roster *roster);

/* Between roster.c and report.c. */
struct roster_process *roster_find(const struct roster *roster, pid_t pid);
void roster_mark_changed(struct roster *roster, struct roster_process *process);
void roster_list_threads(struct roster *roster, struct roster_process *process);
void roster_free_process(struct roster *roster, struct roster_process *process);
