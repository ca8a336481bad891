/*
 * The processes and threads that the task engine follows, each with its own counter groups.
 *
 * It stays cheap by not touching what sleeps. A process's files and groups are read only when
 * its CPU clock has moved.
 */
#pragma once

#include "collect/task/budget.h"

struct ignored_process;

struct followed_tasks {
	struct tracking tracking;
	struct budget budget;
	const struct targets *targets;
	struct process *processes;       /* by pid */
	struct ignored_process *ignored; /* pids that are not to be watched */
	proc_entries entries;
	uint64_t forks, earlier_forks;
	uint64_t ticks;
	pid_t last_pid;
	uint64_t look_due, look_pause;
	uint64_t paused_since; /* on ptop's own CPU clock */
};

void followed_tasks_init(struct followed_tasks *tasks, const struct targets *targets,
			 const struct collector_wants *wants, const struct counter_set *set,
			 size_t descriptors, uint64_t forks, uint64_t *last_id);
void followed_tasks_done(struct followed_tasks *tasks);

/* Closes every counter; and opens those of another set. */
void followed_tasks_detach(struct followed_tasks *tasks);
void followed_tasks_reattach(struct followed_tasks *tasks, size_t descriptors);

/* Stops or restarts the core counters on ptop's own thread. */
void followed_tasks_pause_own(struct followed_tasks *tasks, bool paused);

/* `forks` is the machine's count of tasks made, or 0 if that is unknown. */
void followed_tasks_tick(struct followed_tasks *tasks, uint64_t forks, struct tick *tick);
void followed_tasks_describe(struct followed_tasks *tasks, struct tick *tick);

/* Looks for the targets' new threads and children. Gives the time of the next look, or NEVER. */
uint64_t followed_tasks_service(struct followed_tasks *tasks);
bool followed_tasks_finished(const struct followed_tasks *tasks);
