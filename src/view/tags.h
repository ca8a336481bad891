/* The tasks that the user has tagged, in order to act on them together. */
#pragma once

#include "host/scheduling.h"
#include "model/frame.h"

typedef VEC(struct task_ref) task_refs;

struct tags {
	VEC(uint64_t) ids; /* of tasks, in rising order */
};

/* Whether the row is of a task that has not ended. */
bool row_is_taggable(const struct row *row);

bool tags_hold(const struct tags *tags, const struct row *row);
void tags_toggle(struct tags *tags, const struct row *row);

/* Tags the row and, if it is a process, all the descendants that it has now. */
void tags_add_branch(struct tags *tags, const struct frame *frame, const struct row *row);
void tags_drop_ended(struct tags *tags, const struct frame *frame);

/*
 * Lists the tagged tasks or, if there are none, that of `row`, which may be NULL. No thread is
 * listed twice, as it would be by itself and with its process.
 */
void tags_list_targets(const struct tags *tags, const struct frame *frame, const struct row *row,
		       bool whole_processes, task_refs *targets);
