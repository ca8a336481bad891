#include "view/verdict.h"

#include <stdio.h>

#include "util/text.h"
#include "view/cause.h"
#include "view/cell.h"
#include "view/cgroup_name.h"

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

static const refs *columns_of(const struct frame *frame, const struct row *row)
{
	return plan_columns(frame->plan,
			    row->kind == ROW_CGROUP ? COLUMNS_OF_CGROUPS : row->figures->scope);
}

/* A wait's cause can be named, unless the configuration has a hint of its own for it. */
static bool has_named_cause(const struct plan_metric *metric, const struct row *row)
{
	return !*metric->hint && cause_measured_by(metric, row->figures->scope) != INPUT_COUNT;
}

static void append_alert(char *text, size_t size, const struct frame *frame, const struct row *row,
			 struct ref column)
{
	const struct plan_metric *metric = &frame->plan->metrics.items[column.index];

	if (has_named_cause(metric, row)) {
		cause_append_wait(text, size, frame, row, metric);
		return;
	}
	clause_start(text, size);
	text_append(text, size, "%s (", *metric->hint ? metric->hint : "past its threshold");
	append_figure(text, size, frame, row, column);
	text_append(text, size, ")");
}

static enum alert append_alerts(char *text, size_t size, const struct frame *frame,
				const struct row *row)
{
	const refs *columns = columns_of(frame, row);
	enum alert worst = ALERT_NONE;

	cause_append_quota(text, size, frame, row);
	cause_append_steal(text, size, row);
	/* Go right to left: causes follow their symptom, and a narrow line should keep them. */
	for (enum alert level = ALERT_BAD; level > ALERT_NONE; level--) {
		for (size_t i = columns->len; i--;) {
			if (figures_alert(row->figures, frame->plan, columns->items[i]) != level)
				continue;
			append_alert(text, size, frame, row, columns->items[i]);
			worst = worst ? worst : level;
		}
	}
	return worst || !*text ? worst : ALERT_WARN;
}

static void append_no_alerts(char *text, size_t size, const struct frame *frame,
			     const struct row *row)
{
	const refs *columns = columns_of(frame, row);
	enum ptop_status reason = PTOP_EXACT;
	struct ref unknown = { REF_NONE, 0 };
	bool judged = false;

	vec_each(column, columns) {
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

static enum alert judge_figures(char *text, size_t size, const struct frame *frame,
				const struct row *row)
{
	enum alert worst = append_alerts(text, size, frame, row);
	char usual[128] = "";

	if (*text)
		return worst;
	cause_append_usual(usual, sizeof(usual), frame, row);
	if (row_is_of_cpus(row) && !row->figures->active)
		text_append(text, size, "%s", *usual ? "mostly idle" : "its load is unknown");
	else if (!row->figures->ran)
		text_append(text, size, "did not run in this interval");
	else if (*usual && !row_is_of_cpus(row))
		text_append(text, size, "nothing stands out");
	else if (row->figures->active)
		append_no_alerts(text, size, frame, row);
	else
		text_append(text, size, "ran too little to judge");
	if (*usual)
		text_append(text, size, "; %s", usual);
	return worst;
}

enum alert verdict_write(char *text, size_t size, const struct frame *frame, const struct row *row)
{
	char name[128];

	if (row->kind == ROW_CPU)
		snprintf(text, size, "CPU %d: ", row->cpu);
	else if (row->kind == ROW_SOCKET)
		snprintf(text, size, "Socket %d: ", row->socket);
	else if (row->kind == ROW_CGROUP)
		snprintf(text, size, "%s: ", cgroup_brief_path(name, sizeof(name), row_name(row)));
	else
		snprintf(text, size, "%s: ", row_name(row) + (row->sum ? row->sum->name_at : 0));
	if (row->kind == ROW_IDLE)
		text_append(
			text, size,
			"no process, but the time that CPUs had nothing to run, with the interrupts in it");
	else if (row->kind == ROW_OUTSIDE)
		text_append(text, size, "tasks that this container or PID namespace cannot see");
	else if (row->kind == ROW_UNATTRIBUTED)
		text_append(text, size,
			    "work that no row accounts for, as by short-lived processes");
	else if (row->task && row->task->info.exited)
		text_append(text, size, "has ended");
	else
		return judge_figures(text + strlen(text), size - strlen(text), frame, row);
	return ALERT_NONE;
}
