#include "counter/count.h"
#include "output/json.h"
#include "output/profile.h"

static void put_call(struct json *json, const struct profile *profile, const struct call *call)
{
	json_string(json, "symbol", call->function->symbol);
	json_string(json, "object", call->function->object);
	if (call->function->has_offset)
		json_whole(json, "offset", call->function->offset);
	json_whole(json, "samples", call->weight.samples);
	json_real(json, "percent", profile_percent(profile, &call->weight));
}

static void put_function(struct json *json, const struct profile *profile,
			 const struct function *function, bool with_callers)
{
	struct call root = function_callers(function);
	double ipc;

	json_open(json, NULL, '{');
	put_call(json, profile, &root);
	json_whole(json, "events", function->self.events);
	json_real(json, "ipc", weight_ipc(&function->self, &ipc) ? ipc : JSON_NULL);
	if (with_callers) {
		json_open(json, "callers", '[');
		vec_each(caller, &root.callers) {
			json_open(json, NULL, '{');
			put_call(json, profile, caller);
			json_close(json, '}');
		}
		json_close(json, ']');
	}
	json_close(json, '}');
	call_done(&root);
}

void profile_print_json(FILE *out, const struct profile *profile, bool with_callers)
{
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
	json_whole(&json, "lost", profile->lost);
	json_whole(&json, "throttled", profile->throttles);
	json_real(&json, "coverage", profile->coverage);
	json_string(&json, "status", status_name(profile->status));
	json_open(&json, "notes", '[');
	vec_each(note, &profile->notes)
		json_string(&json, NULL, *note);
	json_close(&json, ']');
	json_open(&json, "functions", '[');
	for (size_t i = 0; i < profile->sampled_functions; i++)
		put_function(&json, profile, profile->functions.items[i], with_callers);
	json_close(&json, ']');
	json_close(&json, '}');
	fputc('\n', out);
}
