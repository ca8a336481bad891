#include "counter/count.h"
#include "output/json.h"
#include "output/profile.h"

static void put_names(struct json *json, const struct function *function)
{
	json_string(json, "symbol", function->symbol);
	json_string(json, "object", function->object);
	if (function->has_offset)
		json_whole(json, "offset", function->offset);
	if (function->inlined)
		json_bool(json, "inlined", true);
}

static void put_share(struct json *json, const struct profile *profile, const struct weight *weight)
{
	json_whole(json, "samples", weight->samples);
	json_real(json, "percent", profile_percent(profile, weight));
}

static void put_callers(struct json *json, const struct profile *profile,
			const struct function *function)
{
	struct call root = function_callers(function);

	json_open(json, "callers", '[');
	vec_each(caller, &root.callers) {
		json_open(json, NULL, '{');
		put_names(json, caller->function);
		put_share(json, profile, &caller->weight);
		json_close(json, '}');
	}
	json_close(json, ']');
	call_done(&root);
}

static void put_row(struct json *json, const struct profile *profile, const struct profile_row *row,
		    const struct profile_layout *layout)
{
	double ipc;

	json_open(json, NULL, '{');
	if (layout->by == BY_PROCESS) {
		json_real(json, "pid", row->pid > 0 ? (double)row->pid : JSON_NULL);
		json_string(json, "command", row->process);
	} else if (layout->by == BY_OBJECT) {
		json_string(json, "object", row->function->object);
	} else {
		put_names(json, row->function);
	}
	if (layout->by == BY_LINE) {
		json_string(json, "file", row->file);
		json_real(json, "line", row->line ? (double)row->line : JSON_NULL);
	}
	put_share(json, profile, &row->self);
	if (layout->with_callers)
		json_real(json, "total_percent", profile_percent(profile, &row->total));
	json_whole(json, "events", row->self.events);
	json_real(json, "ipc", weight_ipc(&row->self, &ipc) ? ipc : JSON_NULL);
	if (layout->with_callers && layout->by == BY_FUNCTION)
		put_callers(json, profile, row->function);
	json_close(json, '}');
}

void profile_print_json(FILE *out, const struct profile *profile,
			const struct profile_layout *layout)
{
	profile_rows rows = { 0 };
	struct json json = { .out = out };

	json_open(&json, NULL, '{');
	json_whole(&json, "version", 1);
	json_string(&json, "event", profile->event);
	if (profile->mode != MODE_ALL)
		json_string(&json, "mode", profile->mode == MODE_USER ? "user" : "kernel");
	if (profile->frequency)
		json_whole(&json, "frequency", profile->frequency);
	else
		json_whole(&json, "period", profile->period);
	json_seconds(&json, "duration", profile->duration_ns, 3);
	json_whole(&json, "samples", profile->samples);
	json_whole(&json, "events", profile->events);
	json_whole(&json, "lost", profile->lost);
	json_whole(&json, "throttled", profile->throttles);
	json_real(&json, "coverage", profile->coverage);
	json_real(&json, "whole_stacks",
		  layout->with_callers && profile->events ? profile->whole_stacks : JSON_NULL);
	json_string(&json, "status", status_name(profile->status));
	json_open(&json, "notes", '[');
	vec_each(note, &profile->notes)
		json_string(&json, NULL, *note);
	json_close(&json, ']');
	json_string(&json, "by", profile_by_names[layout->by]);
	json_open(&json, "functions", '[');
	profile_rows_make(&rows, profile, layout);
	for (size_t i = 0; i < rows.len && (!layout->top || i < layout->top); i++)
		put_row(&json, profile, &rows.items[i], layout);
	vec_free(&rows);
	json_close(&json, ']');
	json_close(&json, '}');
	fputc('\n', out);
}
