/* One process under the task engine, with the threads that are known of it. */
#pragma once

#include <uthash.h>

#include "collect/task/thread.h"

struct process {
	pid_t pid;
	uint64_t id;
	uid_t uid;
	struct proc_stat stat;
	uint64_t clock_ns;      /* its CPU clock at the start of the interval */
	uint64_t next_clock_ns; /* and at the end */
	uint64_t user_ns, system_ns;
	VEC(struct thread *) threads; /* by tid; empty until it runs or its threads are shown */
	/* Bounds on the clock's time that belongs to no living thread. */
	int64_t departed_least, departed_most;
	bool listed;            /* `threads` held them all at the start of the interval */
	struct resting resting; /* its threads at the last tick */
	struct waits waits;     /* their sums, if it had a sample then */
	uint64_t cgroup_id;     /* only while the waits of cgroups are shown */
	bool waits_found;
	bool held; /* a thread is held up, so it has a sample even if its clock stands still */
	bool is_fresh_target; /* which of its threads are active is not known yet */
	bool ever_threaded;
	bool ran_last_time;
	bool is_new;
	bool target;
	bool denied;
	bool gone;
	bool end_sampled; /* a tick has held the last of its work */
	bool announced, has_cmdline, has_cgroup, has_memory;
	bool may_have_executed, cmdline_is_old; /* It did so, or ran, after its line was read. */
	unsigned runs;       /* ticks in which its details could have been skipped */
	char *early_cmdline; /* read between ticks, in case it ends before the next */
	struct {
		uint64_t clock_ns;
		char name[PROC_NAME_SIZE];
	} snapshot;
	UT_hash_handle hh;
};

/* NULL if it has gone, or is hidden. One born in this interval starts from zero if `may_be_new`. */
struct process *process_new(struct tracking *tracking, pid_t pid, bool may_be_new);
void process_free(struct process *process, struct tracking *tracking);

/* Reads its stat file again. False if it has gone, or the pid is now another's. */
bool process_refresh(struct process *process);

/* Makes its resident size exact, if that is wanted and not done yet. Gives whether it did. */
bool process_read_memory(struct process *process, const struct collector_wants *wants);

/* Notes between ticks what would be lost if it were reaped before the next. */
void process_snapshot(struct process *process);
bool process_has_exited(const struct process *process);
void process_announce(struct process *process, bool with_cmdline, bool with_cgroup,
		      struct tick *tick);

static inline bool process_shows_threads(const struct process *process,
					 const struct tracking *tracking)
{
	return tracking->wants->all_threads || tracking->wants->inspected == process->id;
}

/* Finds the threads of a process that has not run, so that its next interval has a start. */
void process_list_threads(struct process *process, struct tracking *tracking);

/* Finds the waits that its threads are in, unless they are known. Gives whether it did. */
bool process_find_waits(struct process *process, struct tracking *tracking);
void process_forget_waits(struct process *process);

/* Looks for threads that were woken and have not run yet, of which its clock shows nothing. */
void process_find_woken(struct process *process, struct tracking *tracking);

/* A thread seen between ticks. NULL if it is known already, or gone. */
struct thread *process_add_thread(struct process *process, struct tracking *tracking, pid_t tid);

/* Adds the samples of a process whose clock moved. False if it turns out to have gone. */
bool process_sample(struct process *process, struct tracking *tracking, bool with_cgroup,
		    struct tick *tick);

/* Adds what its counters saw up to its end. */
void process_sample_last(struct process *process, struct tracking *tracking, struct tick *tick);
