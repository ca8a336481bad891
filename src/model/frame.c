#include "model/frame.h"

#define KIND_SHIFT 56

row_key row_key_of(const struct row *row)
{
	return (row_key)(row->kind + 1) << KIND_SHIFT |
	       (row->task ? row->task->info.id : (uint64_t)row->cpu);
}

const struct row *frame_find(const struct frame *frame, row_key key)
{
	vec_each(row, &frame->rows)
		if (row_key_of(row) == key)
			return row;
	return NULL;
}

const char *row_kind_name(enum row_kind kind)
{
	static const char *const names[] = {
		[ROW_PROCESS] = "process",
		[ROW_THREAD] = "thread",
		[ROW_CPU] = "cpu",
		[ROW_UNATTRIBUTED] = "unattributed",
	};

	return names[kind];
}

enum event_mode frame_mode_of(const struct frame *frame, struct ref column, enum scope scope)
{
	enum event_mode mode = MODE_ALL;

	for (size_t i = 0; i < frame->counters[scope].len; i++) {
		const struct counter_state *state = &frame->counters[scope].items[i];

		if (state->status != PTOP_EXACT ||
		    event_is_clock(&frame->plan->counters.items[i].event) ||
		    !plan_uses_counter(frame->plan, column, scope, i))
			continue;
		if (state->mode == MODE_ALL || (mode != MODE_ALL && mode != state->mode))
			return MODE_ALL;
		mode = state->mode;
	}
	return mode;
}
