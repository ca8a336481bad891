#include "output/fired_json.h"
#include "output/frames.h"
#include "output/json.h"
#include "view/verdict.h"

#define FORMAT_VERSION 1

static void write_datum(struct json *json, const char *key, struct datum datum)
{
	if (datum.type == DATUM_TEXT)
		json_string(json, key, datum.text);
	else if (datum.type == DATUM_NONE || !value_known(datum.value))
		json_null(json, key);
	else if (datum.type == DATUM_WHOLE)
		json_whole(json, key, datum.whole);
	else
		json_real(json, key, datum.value.number);
}

static void write_fields(struct json *json, const struct printing *printing, const struct row *row)
{
	const struct frame *frame = printing->frame;
	const struct task *task = row->task;
	unsigned wanted = 1U << (row->kind == ROW_SOCKET ? FIELD_SOCKET_ID : FIELD_CPU_ID);
	bool is_task = !row_is_of_cpus(row) && !row->sum;

	if (row->sum)
		wanted = 0;
	if (is_task)
		wanted =
			1U << FIELD_PID | 1U << FIELD_PPID | 1U << FIELD_USER | 1U << FIELD_COMMAND;
	if (row->kind == ROW_THREAD)
		wanted |= 1U << FIELD_TID;
	vec_each(column, &printing->listing->columns)
		if (column->kind == REF_FIELD && column->index != FIELD_CMDLINE &&
		    column->index != FIELD_BUDGET)
			wanted |= 1U << column->index;
	for (int field = 0; field < FIELD_COUNT; field++)
		if (wanted & 1U << field)
			write_datum(json, fields[field].name,
				    datum_of(frame, row, field_ref((enum field)field)));
	if (!is_task)
		return;
	json_string(json, "cmdline",
		    task && task->process->info.cmdline ? task->process->info.cmdline : "");
	if (task)
		json_seconds(json, "start_time", frame->summary.boot_time_ns + task->info.start_ns,
			     2);
	else
		json_null(json, "start_time");
	json_bool(json, "exited", task && task->info.exited);
}

static void write_counter(struct json *json, const struct frame *frame,
			  const struct figures *figures, size_t index)
{
	const struct plan_counter *counter = &frame->plan->counters.items[index];
	const struct measure *measure = figures_counter(figures, index);
	const struct count *count = &measure->count;
	const struct counter_state *state = &frame->counters[figures->scope].items[index];
	bool known = status_has_number(count->status);

	json_open(json, counter->name, '{');
	if (known) {
		json_whole(json, "value", count->value);
		json_whole(json, "raw", count->raw);
	} else {
		json_null(json, "value");
		json_null(json, "raw");
	}
	json_real(json, "coverage",
		  known || count->status == PTOP_NOT_COUNTED ? count_coverage(count) : JSON_NULL);
	json_string(json, "status", status_name(count->status));
	if (measure->from_proc)
		json_string(json, "source", "proc");
	else
		json_string(json, "group", frame->plan->groups.items[counter->group].name);
	if (state->part)
		json_whole(json, "part", state->part);
	if (known && !measure->from_proc && state->mode != MODE_ALL)
		json_string(json, "mode", state->mode == MODE_USER ? "user" : "kernel");
	if (counter->event.scale != 1)
		json_real(json, "scale", counter->event.scale);
	if (*counter->event.unit)
		json_string(json, "unit", counter->event.unit);
	json_close(json, '}');
}

enum metric_part {
	METRIC_NUMBERS,
	METRIC_STATUSES,
	METRIC_ALERTS,
	METRIC_PARTS
};

static void write_metrics(struct json *json, const struct plan *plan, const struct figures *figures,
			  enum metric_part part)
{
	static const char *const keys[METRIC_PARTS] = { "metrics", "metric_status", "alerts" };

	json_open(json, keys[part], '{');
	for (size_t i = 0; i < plan->metrics.len; i++) {
		struct ref metric = { REF_METRIC, i };
		const char *name = plan->metrics.items[i].name;

		if (!(plan->metrics.items[i].scopes & SCOPE_BIT(figures->scope)))
			continue;
		struct value value = figures_value(figures, plan, metric);
		enum alert alert =
			part == METRIC_ALERTS ? figures_alert(figures, plan, metric) : ALERT_NONE;

		if (part == METRIC_NUMBERS)
			json_real(json, name, value_known(value) ? value.number : JSON_NULL);
		else if (part == METRIC_STATUSES)
			json_string(json, name, status_name(value.status));
		else if (alert)
			json_string(json, name, alert == ALERT_BAD ? "bad" : "warn");
	}
	json_close(json, '}');
}

static void write_row(struct json *json, const struct printing *printing, const struct row *row)
{
	const struct plan *plan = printing->frame->plan;

	json_open(json, NULL, '{');
	json_string(json, "kind", row_kind_name(row->kind));
	write_fields(json, printing, row);
	json_open(json, "counters", '{');
	for (size_t i = 0; i < plan->counters.len; i++)
		write_counter(json, printing->frame, row->figures, i);
	json_close(json, '}');
	for (int part = 0; part < METRIC_PARTS; part++)
		write_metrics(json, plan, row->figures, (enum metric_part)part);
	if (verdict_is_printed(plan)) {
		char verdict[VERDICT_SIZE];

		verdict_write(verdict, sizeof(verdict), printing->frame, row);
		json_string(json, "verdict", verdict);
	}
	json_close(json, '}');
}

/* These totals are read separately from the rows, so a user can check that the rows add up. */
static void write_cpu_totals(struct json *json, const struct frame *frame)
{
	json_open(json, "cpu_totals", '{');
	for (size_t i = 0; i < frame->plan->counters.len; i++) {
		const struct count *count = &frame->cpu_counts.items[i];

		if (status_has_number(count->status))
			json_whole(json, frame->plan->counters.items[i].name, count->raw);
		else
			json_null(json, frame->plan->counters.items[i].name);
	}
	json_close(json, '}');
}

void print_json(const struct printing *printing)
{
	const struct tick_summary *summary = &printing->frame->summary;
	struct json json = { .out = printing->out };

	json_open(&json, NULL, '{');
	json_whole(&json, "version", FORMAT_VERSION);
	json_seconds(&json, "time", summary->time_ns, 3);
	json_seconds(&json, "interval",
		     printing->view->totals ? printing->frame->totals_ns : summary->interval_ns, 9);
	json_string(&json, "view",
		    printing->view->sockets              ? "sockets"
		    : printing->view->scope == SCOPE_CPU ? "cpus"
		    : printing->view->cgroups            ? "cgroups"
							 : "tasks");
	json_string(&json, "engine", summary->engine);
	json_string(&json, "engine_reason", summary->engine_reason);
	json_bool(&json, "overflowed", summary->overflowed);
	json_string(&json, "screen", printing->frame->plan->screen);
	json_whole(&json, "threads_watched", summary->threads_watched);
	json_whole(&json, "threads_waiting", summary->threads_waiting);
	json_seconds(&json, "own_cpu_time", summary->own_cpu_ns, 6);
	if (!strcmp(summary->engine, "switch"))
		write_cpu_totals(&json, printing->frame);
	json_fired(&json, &printing->frame->fired);
	json_open(&json, "rows", '[');
	vec_each(line, &printing->listing->lines)
		write_row(&json, printing, line->row);
	json_close(&json, ']');
	json_close(&json, '}');
	fputc('\n', printing->out);
}
