/*
 * The task engine: counter groups on each thread.
 *
 * It stays cheap by not touching what sleeps. A process's files and groups are read only when
 * its CPU clock has moved.
 */
#pragma once

#include "collect/task/budget.h"

/* With neither pids nor a command, every process. */
struct targets {
	VEC(pid_t) pids;
	pid_t command; /* a child that has not called exec yet; its descendants count too */
	char **command_line;
};

struct stranger;

struct followed_tasks {
	struct tracking tracking;
	struct budget budget;
	const struct targets *targets;
	struct process *processes;  /* by pid */
	struct stranger *strangers; /* pids that are not to be watched */
	proc_entries entries;
	uint64_t forks, earlier_forks;
	uint64_t ticks;
	pid_t last_pid;
	uint64_t look_due, look_pause;
	uint64_t resting_since; /* on ptop's own CPU clock */
};

/* Its tasks get the ids that follow `last_id`. */
void followed_tasks_init(struct followed_tasks *engine, const struct targets *targets,
			 const struct collector_wants *wants, const struct counter_set *set,
			 size_t descriptors, uint64_t forks, uint64_t last_id);
void followed_tasks_done(struct followed_tasks *engine);

/* Closes every counter; and opens those of another set. */
void followed_tasks_detach(struct followed_tasks *engine);
void followed_tasks_reattach(struct followed_tasks *engine, size_t descriptors);

/* Stops or restarts the core counters on ptop's own thread. */
void followed_tasks_rest_own(struct followed_tasks *engine, bool resting);

/* `forks` is the machine's count of tasks made, or 0 if that is unknown. */
void followed_tasks_tick(struct followed_tasks *engine, uint64_t forks, struct tick *tick);
void followed_tasks_describe(struct followed_tasks *engine, struct tick *tick);

/* Looks for the targets' new threads and children. Gives the time of the next look, or NEVER. */
uint64_t followed_tasks_service(struct followed_tasks *engine);
bool followed_tasks_finished(const struct followed_tasks *engine);

static inline bool targets_are_all(const struct targets *targets)
{
	return !targets->pids.len && !targets->command;
}
