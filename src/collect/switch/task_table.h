/* The processes and threads that the switch engine knows of, kept current from its slots. */
#pragma once

#include <uthash.h>

#include "collect/cgroups.h"
#include "collect/switch/layout.h"
#include "collect/switch/sleepers.h"
#include "collect/target_groups.h"
#include "host/proc.h"

struct table_process;

/* thread_waits.c keeps this. Its times are by the program's clock. */
struct followed_wait {
	uint8_t kind;      /* the enum wait_kind that the thread is in */
	bool throttled;    /* when that began */
	uint16_t cpu;      /* the one that it last waited for */
	uint32_t sums;     /* its place in thread_waits.sums, from 1; 0 if it has none */
	uint64_t since_ns; /* 0 if its state is not known */
	uint64_t cgroup, parent_cgroup;
};

/* There is one for every thread on the machine, so it is kept smaller than a struct task_info. */
struct table_thread {
	struct table_process *process;
	uint64_t id, start_ns;
	pid_t tid;
	uint32_t kernel_tid;
	char name[SWITCH_NAME_SIZE];
	char *behind;            /* as in struct task_info; NULL if there is none */
	uint64_t seen_ns;        /* the end of its latest slot */
	uint64_t total_ns;       /* from that slot, until the tick ends; otherwise 0 */
	struct account *pending; /* this interval's; NULL if it has not run */
	struct followed_wait wait;
	uint32_t drain; /* the latest in which it had a slot, if waits are followed */
	uint32_t memory_mark;
	uint16_t cpu;
	uint8_t rests_in; /* an enum wait_kind; WAIT_NONE if it is not at rest */
	char state;
	bool gone, announced;
	bool restated; /* it rests in another wait than was announced */
};

struct table_process {
	struct task_info info;
	VEC(struct table_thread *) threads; /* by tid */
	uint64_t cgroup;
	uint64_t seen_ns;
	uint64_t departed_ns;     /* as in its latest slot */
	uint64_t refreshed_at;    /* the tick in which its memory was read */
	struct proc_files *files; /* NULL unless it is polled */
	unsigned ending;          /* ticks since all its threads began to exit, from 1 */
	bool changed;             /* it is on the task table's list */
	bool current;             /* it is in the table, under its pid */
	bool held;                /* a thread is held up, so the next tick has a sample too */
	struct resting unsampled; /* its threads that have no sample in this tick */
	struct sleepers_term sleepers;
	bool listed, has_cmdline, has_cgroup, memory_is_old;
	UT_hash_handle hh;
};

struct details_wanted {
	uint64_t inspected;
	bool threads, cmdlines, cgroups, memory;
};

struct task_table {
	const struct targets *targets;
	const struct collector_wants *wants;
	struct details_wanted wanted; /* at the last tick */
	struct cgroups *cgroups;
	struct table_process *processes;
	VEC(struct table_process *) changed;
	VEC(struct table_process *) with_files;
	size_t most_with_files;
	struct cgroup_sleepers *sleepers;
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

/* For when a new program is loaded, which has not seen the waits begin. */
void task_table_forget_waits(struct task_table *table);

/* Slots must come in the order that they were opened. NULL if the task is none of the targets. */
struct table_thread *task_table_take_slot(struct task_table *table, const struct switch_slot *slot);

/* False if its process is not known. */
bool task_table_take_exec(struct task_table *table, const struct switch_exec *exec);

/* Adds what has changed to the tick, and forgets what has gone. */
void task_table_report(struct task_table *table, struct tick *tick);
void task_table_describe(struct task_table *table, struct tick *tick);
bool task_table_finished(const struct task_table *table);
