/* A column's value for all processes together, which the timeline draws and a recording keeps. */
#pragma once

#include "model/frame.h"

/* A zeroed one is ready for use. It holds the sum of one frame, and lasts no longer than that. */
struct column_totals {
	const struct frame *frame;
	bool memory_unread;
	const struct figures *tasks;
	struct figures own; /* used only if the frame's own total leaves some rows out */
};

/* Adds up the processes, and the work that is unattributed. Other PID namespaces are left out. */
void column_totals_take(struct column_totals *totals, const struct frame *frame,
			bool memory_unread);
void column_totals_done(struct column_totals *totals);

/* A column that only CPUs have gives the value of all CPUs, and only cgroups, their highest. */
struct value column_total(const struct column_totals *totals, struct ref column);

/* Whether it is an amount or a ratio, and not a name or an id. */
bool column_has_total(struct ref column);

/* Finds a column by its name, whether or not a screen shows it. Gives REF_NONE if there is none. */
struct ref column_find(const struct plan *plan, const char *name);

/* Returns the column itself if it has a total, and otherwise the use of CPU. */
struct ref column_or_cpu(const struct plan *plan, struct ref column);

/* Returns a text that is the same for two columns only if they give the same numbers. */
char *column_definition(const struct plan *plan, struct ref column);

/* Whether the row is a process that used a CPU in this frame. */
static inline bool row_is_running_process(const struct row *row)
{
	return row->kind == ROW_PROCESS && row->figures->ran;
}
