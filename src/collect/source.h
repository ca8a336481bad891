/* Whatever yields ticks. */
#pragma once

#include "model/tick.h"

/* What the reader is looking at, so that a source can leave the rest unread. */
struct collector_wants {
	enum scope view;
	bool all_threads;
	bool all_cmdlines;
	bool all_cgroups;
	bool all_shown;
	bool memory;
	bool cgroups, only_cgroups; /* the cgroups view; and never another */
	bool cgroups_in_passing;    /* for rewind, if they cost little: the list of them may lag */
	bool one_user;              /* counters go to this user's tasks only */
	uid_t user;
	bool sampling;      /* a sampler on a task wants the core's counters too */
	uint64_t inspected; /* the id of a process whose threads are shown, or 0 */
	VEC(pid_t) shown;   /* processes with a row on the screen */
	uint64_t interval_ns;
};

struct source;

struct source_ops {
	/* Counts by another plan from now on. The old plan is not used again. */
	void (*set_plan)(struct source *source, const struct plan *plan);
	/* Ends the current interval. */
	void (*tick)(struct source *source, struct tick *tick);
	/* Gives only the descriptions of tasks that `wants` has come to need. */
	void (*describe)(struct source *source, struct tick *tick);
	/* Does what is due between ticks, and gives the time when more will be, or NEVER. */
	uint64_t (*service)(struct source *source);
	/* Lends the core's counters to a probe on the calling thread, or takes them back. */
	void (*make_room)(struct source *source, bool room);
	/* Whether every target has ended. */
	bool (*finished)(const struct source *source);
	void (*free)(struct source *source);
};

struct source {
	const struct source_ops *ops;
	const struct collector_wants *wants;
};
