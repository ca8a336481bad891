/* One thread under the task engine: its totals from /proc, and its counters. */
#pragma once

#include "collect/engine.h"
#include "collect/quotas.h"
#include "collect/target_groups.h"
#include "collect/task/wait_estimate.h"
#include "host/proc.h"

/* What the processes and threads of one engine share. */
struct tracking {
	const struct counter_set *set;
	uint64_t *last_id;          /* the engine's: the highest task id so far */
	uint64_t interval_start_ns; /* since boot */
	size_t descriptors;         /* of counters */
	size_t threads_with_files, most_with_files;
	const struct collector_wants *wants;
	struct quotas *quotas;
	pid_t own_pid;
	bool has_schedstat;
	bool tasks_were_born; /* anywhere on the machine, in this interval */
};

static inline bool tracking_has_waits(const struct tracking *tracking)
{
	return tracking->has_schedstat && tracking->set->plan->inputs & WAIT_INPUTS;
}

static inline bool tracking_has_budget(const struct tracking *tracking)
{
	return tracking->has_schedstat && tracking->set->plan->inputs & BUDGET_INPUTS;
}

struct thread {
	uint64_t id;
	pid_t pid, tid;
	struct proc_stat stat;
	uint64_t stat_cpu_ns;                 /* its CPU time when that was read */
	uint64_t totals[INPUT_COUNT];         /* at the start of the interval */
	unsigned known;                       /* which of those were read */
	uint64_t cpu_ns, run_delay_ns, turns; /* as last measured */
	uint64_t earlier_turns;               /* on a CPU, at the start of the interval */
	struct wait_estimate wait;
	bool often_blocked;       /* in the last interval, and not just in one long wait */
	bool woke;                /* it was at rest, and has been found ready */
	struct proc_files *files; /* NULL unless it ran in the last interval */
	struct target_groups *groups;
	uint64_t unwatched_ns;  /* what it ran in this interval before its groups opened */
	uint64_t recent_cpu_ns; /* recent CPU time, halved at each tick */
	bool wants_groups;
	bool is_new;
	bool counted_last_time;
	bool ran_last_time;
	bool dead;
	bool announced;
	bool stat_is_old; /* it has run since `stat` was last read */
};

/* What is known of a thread's process in this interval. */
struct process_state {
	uint64_t process_id;
	bool denied;
	bool renamed;
	bool changed_user;
};

struct thread_account {
	uint64_t cpu_ns;
	bool complete; /* cpu_ns is all that it ran */
	struct waits waits;
};

/* NULL if it has gone. One that was born in this interval starts from zero if `may_be_new`. */
struct thread *thread_new(struct tracking *tracking, pid_t pid, pid_t tid, bool may_be_new);
void thread_free(struct thread *thread, struct tracking *tracking);

/* Starts or stops keeping its files of /proc open, as far as there are descriptors to spare. */
void thread_keep_files(struct thread *thread, struct tracking *tracking, bool wanted);

/* Takes the totals that the plan needs and the thread lacks. */
void thread_take_baseline(struct thread *thread, const struct tracking *tracking);

/* Finds the wait that it is in, if the plan needs that and it is not known. */
void thread_find_wait(struct thread *thread, const struct tracking *tracking);

/* Whether it has a sample even if it does not run. */
static inline bool thread_is_held(const struct thread *thread)
{
	return thread->woke || wait_is_hold(thread->wait.kind);
}

/* Reads its CPU time, and finds out whether it is dead. */
void thread_measure(struct thread *thread, const struct tracking *tracking, bool shown);
bool thread_refresh(struct thread *thread);
bool thread_needs_sample(const struct thread *thread, const struct tracking *tracking);

/* Adds the thread's description and sample to the tick, and starts its next interval. */
struct thread_account thread_sample(struct thread *thread, struct tracking *tracking,
				    const struct process_state *owner, struct tick *tick);
void thread_announce(struct thread *thread, uint64_t process_id, struct tick *tick);

/* 0 or the errno of the failed open. */
int thread_attach(struct thread *thread, struct tracking *tracking, bool at_exec);
void thread_detach(struct thread *thread, struct tracking *tracking);

static inline struct reading reading_at_least(uint64_t time_ns)
{
	return (struct reading){ time_ns, time_ns, time_ns, .unwatched = 1, .status = PTOP_EXACT };
}
