#include "view/verdict.h"

#include <stdio.h>

#include "util/text.h"
#include "view/cell.h"

#define SHORT_NUMBER 7

static void append_figure(char *text, size_t size, const struct frame *frame, const struct row *row,
			  struct ref column)
{
	const char *title = plan_title_of(frame->plan, column);
	struct cell cell = cell_of(frame, row, column, SHORT_NUMBER);
	int length = (int)strlen(title);
	bool percent = length > 1 && title[length - 1] == '%';

	text_append(text, size, "%.*s %s%s", length - percent, title, cell.number,
		    percent ? "%" : "");
}

static enum alert append_alerts(char *text, size_t size, const struct frame *frame,
				const struct row *row)
{
	const refs *columns = &frame->plan->columns[row->figures->scope];
	enum alert worst = ALERT_NONE;

	/* Go right to left: causes follow their symptom, and a narrow line should keep them. */
	for (enum alert level = ALERT_BAD; level > ALERT_NONE; level--) {
		for (size_t i = columns->len; i--;) {
			struct ref column = columns->items[i];

			if (figures_alert(row->figures, column) != level)
				continue;
			const struct plan_metric *metric =
				&frame->plan->metrics.items[column.index];

			text_append(text, size, "%s%s (", worst ? "; " : "",
				    *metric->hint ? metric->hint : "past its threshold");
			append_figure(text, size, frame, row, column);
			text_append(text, size, ")");
			worst = worst ? worst : level;
		}
	}
	return worst;
}

static void append_no_alerts(char *text, size_t size, const struct frame *frame,
			     const struct row *row)
{
	enum ptop_status reason = PTOP_EXACT;
	struct ref unknown = { REF_NONE, 0 };
	bool judged = false;

	vec_each(column, &frame->plan->columns[row->figures->scope]) {
		struct value value = figures_value(row->figures, frame->plan, *column);

		if (!column_is_measured(*column) || value.status == PTOP_UNDEFINED)
			continue;
		if (!value_known(value) && !unknown.kind) {
			unknown = *column;
			reason = value.status;
		}
		judged |= value_known(value) && column_has_alerts(frame->plan, *column);
	}
	if (judged || !unknown.kind)
		text_append(text, size, "nothing stands out%s", unknown.kind ? ", but " : "");
	if (unknown.kind)
		text_append(text, size, "%s is unknown: %s", plan_title_of(frame->plan, unknown),
			    status_meaning(reason));
}

enum alert verdict_write(char *text, size_t size, const struct frame *frame, const struct row *row)
{
	enum alert worst = ALERT_NONE;

	if (row->kind == ROW_CPU)
		snprintf(text, size, "CPU %d: ", row->cpu);
	else
		snprintf(text, size, "%s: ", row_name(row) + (row->sum ? row->sum->name_at : 0));
	if (row->kind == ROW_IDLE)
		text_append(text, size,
			    "the time that CPUs had nothing to run, with the interrupts in it");
	else if (row->kind == ROW_OUTSIDE)
		text_append(text, size, "tasks that this container or PID namespace cannot see");
	else if (row->kind == ROW_UNATTRIBUTED)
		text_append(text, size,
			    "work that no row accounts for, as by short-lived processes");
	else if (row->task && row->task->info.exited)
		text_append(text, size, "has ended");
	else if (!row->figures->ran)
		text_append(text, size, "did not run in this interval");
	else if (!row->figures->active)
		text_append(text, size, "ran too little to judge");
	else if ((worst = append_alerts(text, size, frame, row)) == ALERT_NONE)
		append_no_alerts(text, size, frame, row);
	return worst;
}
