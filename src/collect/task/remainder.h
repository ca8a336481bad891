/* What a known total holds beyond the tasks that were seen: mostly short-lived processes. */
#pragma once

#include "collect/target_groups.h"
#include "collect/task/births.h"

struct remainder {
	bool of_all_tasks; /* the targets are all the tasks that ptop can see */
	struct births births;
	bool of_machine;          /* the total is the CPUs' */
	struct group *tree_clock; /* or that of a command and all its descendants */
	struct target_groups *tree_counters;
	VEC(struct reading) totals; /* one for each measure */
	VEC(uint64_t) read_ahead;   /* what tasks have shown beyond the totals so far */
};

/* The command must not have called exec yet. */
void remainder_open_command(struct remainder *remainder, const struct counter_set *set,
			    pid_t command);

/* Inherited counters cannot be reopened on running descendants, so a new plan goes without. */
void remainder_drop_counters(struct remainder *remainder);
void remainder_done(struct remainder *remainder);

/* Call after the CPUs' samples are in and before the tasks are read; then add the row. */
void remainder_read_totals(struct remainder *remainder, const struct counter_set *set,
			   const struct tick *tick);
void remainder_add_row(struct remainder *remainder, const struct plan *plan, struct tick *tick);
