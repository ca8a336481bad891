/* Finds the processes and threads that the task engine is to follow. */
#pragma once

#include "collect/task/followed_tasks.h"

struct process *discovery_find(const struct followed_tasks *tasks, pid_t pid);

/* NULL if the process has gone. */
struct process *discovery_add(struct followed_tasks *tasks, pid_t pid, bool may_be_new);

/* Lists /proc, and adds the processes that belong. */
void discovery_scan(struct followed_tasks *tasks, bool may_be_new);

/* Attaches to what the targets have started since the last look. Gives whether any is young. */
bool discovery_look(struct followed_tasks *tasks);
void discovery_done(struct followed_tasks *tasks);
