/* Leaves processes or their command lines out of a recording's ticks, before the model sees them.
 */
#pragma once

#include "model/tick.h"

struct tick_filter {
	const pid_t *pids; /* only these processes, unless the count is 0 */
	size_t pid_count;
	const char *user; /* only this user's, by name or by number; NULL for all */
	bool no_cmdlines;
	bool no_traces; /* other processes must not show even in a cgroup's path, or as a cause */
};

/* It borrows every text from the tick that it was made of. A zeroed one is ready for use. */
struct filtered_tick {
	struct tick tick;
	bool matched; /* some tick has had a chosen process */
};

static inline bool tick_filter_chooses(const struct tick_filter *filter)
{
	return filter && (filter->pid_count || filter->user);
}

/* `whole` must describe every task, as a recording's ticks do. */
const struct tick *tick_filter_apply(const struct tick_filter *filter, const struct tick *whole,
				     struct filtered_tick *filtered);
void filtered_tick_done(struct filtered_tick *filtered);
