#include "model/column_total.h"

#include "util/text.h"

/* The CPU time of a process that may not be counted is known, and its counts make a sum partial. */
static bool is_left_out_of_frame_total(const struct row *row)
{
	return row->kind == ROW_UNATTRIBUTED ||
	       (row_is_running_process(row) && row->task->info.denied);
}

void column_totals_done(struct column_totals *totals)
{
	figures_done(&totals->own);
	*totals = (struct column_totals){ .frame = NULL };
}

void column_totals_take(struct column_totals *totals, const struct frame *frame, bool memory_unread)
{
	const struct plan *plan = frame->plan;

	column_totals_done(totals);
	*totals = (struct column_totals){ frame, memory_unread, frame->totals[SCOPE_TASK] };
	vec_each(row, &frame->rows) {
		if (!is_left_out_of_frame_total(row))
			continue;
		if (!totals->own.measures) {
			figures_init(&totals->own, plan, SCOPE_TASK);
			figures_add(&totals->own, totals->tasks, plan, 0);
			totals->tasks = &totals->own;
		}
		figures_add(&totals->own, row->figures, plan, 0);
	}
	if (totals->own.measures)
		frame_finish_figures(frame, &totals->own, false, frame->summary.interval_ns);
}

static struct value resident_bytes(const struct column_totals *totals)
{
	struct value sum = { .coverage = 1, .status = PTOP_EXACT };

	if (totals->memory_unread)
		return value_unknown(PTOP_UNMONITORED);
	vec_each(row, &totals->frame->rows)
		if (row->kind == ROW_PROCESS)
			sum.number += (double)row->task->info.rss_bytes;
	return sum;
}

static struct value highest_of_cgroups(const struct frame *frame, struct ref column,
				       struct value highest)
{
	vec_each(row, &frame->rows) {
		if (row->kind != ROW_CGROUP)
			continue;
		struct value value = figures_value(row->figures, frame->plan, column);

		if (value_known(value) && (!value_known(highest) || value.number > highest.number))
			highest = value;
	}
	return highest;
}

struct value column_total(const struct column_totals *totals, struct ref column)
{
	const struct frame *frame = totals->frame;
	const struct plan *plan = frame->plan;

	if (ref_equal(column, field_ref(FIELD_RSS)))
		return resident_bytes(totals);
	struct value value = figures_value(totals->tasks, plan, column);

	if (value.status == PTOP_NOT_SUPPORTED && refs_hold(&plan->columns[SCOPE_CPU], column) &&
	    !refs_hold(&plan->columns[SCOPE_TASK], column))
		return figures_value(frame->totals[SCOPE_CPU], plan, column);
	if (value.status == PTOP_NOT_SUPPORTED &&
	    refs_hold(&plan->columns[COLUMNS_OF_CGROUPS], column))
		return highest_of_cgroups(frame, column, value);
	/* If counts were lost, a task with no sample may have run. */
	if (frame->summary.some_unseen && value_known(value))
		value.status = value.status == PTOP_IDLE ? PTOP_UNMONITORED : PTOP_PARTIAL;
	return value;
}

bool column_has_total(struct ref column)
{
	return column.kind > REF_FIELD || ref_equal(column, field_ref(FIELD_RSS));
}

struct ref column_find(const struct plan *plan, const char *name)
{
	for (size_t i = 0; i < plan->metrics.len; i++)
		if (text_iequal(name, plan->metrics.items[i].name))
			return (struct ref){ REF_METRIC, i };
	for (size_t i = 0; i < plan->counters.len; i++)
		if (text_iequal(name, plan->counters.items[i].name))
			return (struct ref){ REF_COUNTER, i };
	if (input_find(name) >= 0)
		return (struct ref){ REF_INPUT, (size_t)input_find(name) };
	return field_find(name) < 0 ? (struct ref){ REF_NONE, 0 }
				    : field_ref((enum field)field_find(name));
}

struct ref column_or_cpu(const struct plan *plan, struct ref column)
{
	if (!column_has_total(column))
		column = column_find(plan, "cpu");
	return column_has_total(column) ? column : (struct ref){ REF_INPUT, INPUT_CPU_TIME };
}

char *column_definition(const struct plan *plan, struct ref column)
{
	char *text = xstrdup(plan_name_of(plan, column));

	if (column.kind != REF_METRIC)
		return text;
	bool *used = xcalloc(column.index + 1, sizeof(*used));

	/* A metric comes after those that it refers to, so one pass backwards finds them all. */
	used[column.index] = true;
	for (size_t i = column.index + 1; i--;) {
		const struct plan_metric *metric = &plan->metrics.items[i];

		if (!used[i])
			continue;
		char *longer = xasprintf("%s\n%s = %s", text, metric->name, metric->value.text);

		free(text);
		text = longer;
		for (int scope = 0; scope < SCOPE_COUNT; scope++)
			vec_each(operand, &metric->value.operands[scope])
				if (operand->kind == REF_METRIC && operand->index < i)
					used[operand->index] = true;
	}
	free(used);
	return text;
}
