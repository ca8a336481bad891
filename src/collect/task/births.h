/*
 * Counts the tasks that started and ended between two ticks, from the pids that ptop's namespace
 * gave out. The machine's count of forks would include other containers' tasks.
 */
#pragma once

#include "model/tick.h"

struct births {
	pid_t earlier_pid, last_pid; /* the newest ids at the last two looks; 0 if unknown */
	uint64_t newest_task;        /* the highest id of a task that a tick has described */
	size_t seen_early;           /* tasks that were born after the last look, and found */
};

/* The id that ptop's PID namespace gave out last, or 0. */
pid_t births_last_pid(void);

/* Call the first before the tasks are read, and the second after. */
void births_look(struct births *births);
size_t births_missed(struct births *births, const struct tick *tick);
