#include "model/frame.h"

#include "model/rollup.h"
#include "util/text.h"

#define KIND_SHIFT 56

row_key row_key_of(const struct row *row)
{
	uint64_t id = row->task ? row->task->info.id : row->sum ? row->sum->id : (uint64_t)row->cpu;

	/* A process has a total for each name that it has had. */
	if (row->kind == ROW_TOTAL && row->task)
		id ^= row->task->lineage_name;
	return (row_key)(row->kind + 1) << KIND_SHIFT | (id & ((UINT64_C(1) << KIND_SHIFT) - 1));
}

const struct row *frame_find(const struct frame *frame, row_key key)
{
	vec_each(row, &frame->rows)
		if (row_key_of(row) == key)
			return row;
	vec_each(row, &frame->sockets)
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
		[ROW_CGROUP] = "cgroup",
		[ROW_IDLE] = "idle",
		[ROW_OUTSIDE] = "outside",
		[ROW_UNATTRIBUTED] = "unattributed",
		[ROW_EXITED] = "exited",
		[ROW_TOTAL] = "total",
		[ROW_SOCKET] = "socket",
	};

	return names[kind];
}

const char *row_name(const struct row *row)
{
	static const char *const names[] = {
		[ROW_IDLE] = "(idle)",
		[ROW_OUTSIDE] = "(outside)",
		[ROW_UNATTRIBUTED] = "(unattributed)",
		[ROW_SOCKET] = NULL,
	};

	return row->task ? row->task->info.name : row->sum ? row->sum->label : names[row->kind];
}

static bool is_of_other_core_type(const struct plan *plan, const struct figures *figures,
				  size_t counter)
{
	const struct count *count = &figures_counter(figures, counter)->count;

	return count->status == PTOP_NOT_SUPPORTED && !count->total_ns &&
	       text_after(plan->counters.items[counter].event.pmu, "cpu_");
}

/* Where a counter or an input is not available, even a row that did not run gets no zero. */
void frame_finish_figures(const struct frame *frame, struct figures *figures, bool denied,
			  uint64_t interval_ns)
{
	unsigned missing = frame->summary.missing_inputs | ~tick_inputs(frame->plan) |
			   INPUT_BIT(INPUT_STEAL_TIME) | (figures->of_cgroup ? 0 : CGROUP_INPUTS);
	size_t measure = INPUT_COUNT;

	for (int input = 0; figures->scope == SCOPE_TASK && input < INPUT_COUNT; input++)
		if (missing & INPUT_BIT(input))
			figures->measures[input].count =
				(struct count){ .status = PTOP_NOT_SUPPORTED };
	/* A cgroup that has no limit is not allowed zero. */
	if (!figures->measures[INPUT_QUOTA_TIME].count.value &&
	    status_has_number(figures->measures[INPUT_QUOTA_TIME].count.status))
		figures->measures[INPUT_QUOTA_TIME].count.status = PTOP_UNDEFINED;
	vec_each(state, &frame->counters[figures->scope]) {
		if (state->status != PTOP_EXACT || denied)
			figures->measures[measure].count = (struct count){
				.status = state->status == PTOP_EXACT ? PTOP_DENIED : state->status
			};
		figures->measures[measure].elsewhere =
			figures->scope == SCOPE_CPU && state->status == PTOP_EXACT &&
			is_of_other_core_type(frame->plan, figures, measure - INPUT_COUNT);
		measure++;
	}
	figures_finish(figures, frame->plan, interval_ns);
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
