/* Finds the processes and threads that the task engine is to follow. */
#pragma once

#include "collect/task/budget.h"

struct ignored_process;

struct followed_tasks {
	struct tracking tracking;
	struct budget budget;
	const struct targets *targets;
	struct process *processes;       /* by pid */
	struct ignored_process *ignored; /* processes that are not among the targets */
	proc_entries entries;
	uint64_t forks, earlier_forks;
	uint64_t ticks;
	unsigned wait_inputs; /* those of the plan under which the threads' waits were found */
	pid_t last_pid;
	pid_t found_up_to[2]; /* the last id that had been given out, at the latest two searches */
	unsigned searches;
	uint64_t look_due, look_pause;
	uint64_t paused_since; /* on ptop's own CPU clock */
};

struct process *discovery_find(const struct followed_tasks *tasks, pid_t pid);

/* NULL if the process has gone. */
struct process *discovery_add(struct followed_tasks *tasks, pid_t pid, bool may_be_new);

/* Lists /proc, and adds the processes that belong. */
void discovery_scan(struct followed_tasks *tasks, bool may_be_new);

/* The same, but cheaper if few tasks were `born` on the machine in the last two intervals. */
void discovery_find_new(struct followed_tasks *tasks, uint64_t born);

/* Attaches to the tasks that the targets have started. Gives whether anything has changed. */
bool discovery_look(struct followed_tasks *tasks);
void discovery_done(struct followed_tasks *tasks);
