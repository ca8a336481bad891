/* An engine ties counts to tasks. docs/engines.md compares the three. */
#pragma once

#include "model/tick.h"

/* The most that the kernel's CPU times trail a running thread: a timer tick, and a margin. */
#define CLOCK_LAG_NS (12 * UINT64_C(1000000))

/* A task's memory, cgroup or command line can change with no other sign, so these are polled. */
#define POLL_TICKS 8

/* What to count. With neither pids nor a command, it is every process. */
struct targets {
	VEC(pid_t) pids;
	pid_t command; /* a child that has not called exec yet; its descendants count too */
	char **command_line;
};

static inline bool targets_are_all(const struct targets *targets)
{
	return !targets->pids.len && !targets->command;
}

struct model;

/* What the user is looking at, so that an engine can leave the rest unread. */
struct collector_wants {
	enum scope view;
	bool all_threads;
	bool all_cmdlines;
	bool all_cgroups;
	bool all_shown;
	bool memory;
	bool system;             /* the machine's memory, swap and load */
	bool cgroups;            /* the cgroups view is on show */
	bool only_cgroups;       /* and no other view ever will be */
	bool cgroups_in_passing; /* for rewind: report them if cheap, even from an old list */
	bool one_user;           /* counters go to this user's tasks only */
	uid_t user;
	bool sampling;             /* a sampler on a task wants the core's counters too */
	bool alert_sampling;       /* so does an alert's profile */
	uint64_t inspected;        /* the id of a process whose threads are shown, or 0 */
	VEC(pid_t) shown;          /* processes with a row on the screen */
	VEC(uint64_t) shown_tasks; /* the ids of those rows' tasks */
	bool lacks_cmdlines;       /* Some of those have none yet. */
	unsigned fields;           /* those that are shown or sorted by, each as its FIELD_BIT */
	bool keeps_engine; /* for the next plan, since another engine would give tasks new ids */
	bool inspects_cpu; /* the threads that ran on `inspected_cpu` are shown */
	int inspected_cpu;
	uint64_t interval_ns;
	const struct model *model; /* it knows the tasks of earlier ticks; may be NULL */
};

struct engine;

struct engine_ops {
	const char *name;
	/* Starts counting. Its tasks get the ids that follow `last_task_id`. */
	void (*start)(struct engine *engine);
	/* Ends the interval, and adds its samples to the tick. */
	void (*tick)(struct engine *engine, struct tick *tick);
	/* Does what is due between ticks, and gives the time when more will be, or NEVER. */
	uint64_t (*service)(struct engine *engine);
	/* Whether every target that was named by its id has ended. */
	bool (*finished)(const struct engine *engine);
	void (*free)(struct engine *engine);

	/* Only the monitor calls the rest, so the inherit engine leaves them NULL. */

	/* Adds only the descriptions of tasks that the wants have come to need. */
	void (*describe)(struct engine *engine, struct tick *tick);
	/* Closes its counters, and opens those of the machine's new sets. */
	void (*detach)(struct engine *engine);
	bool (*attach)(struct engine *engine, struct error *error);
	/* Disables the hardware events of the per-CPU groups, or enables them again. */
	void (*pause_cpus)(struct engine *engine, bool paused);
	/* The same for ptop's own thread, on which probes run. NULL if it has no groups. */
	void (*pause_own_thread)(struct engine *engine, bool paused);
};

struct engine {
	const struct engine_ops *ops;
	uint64_t last_task_id; /* the highest that has been given out */
};
