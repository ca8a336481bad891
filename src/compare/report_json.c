#include "compare/report.h"
#include "output/json.h"

#define FORMAT_VERSION 1

static void print_change(struct json *json, const struct paired_change *change)
{
	json_real(json, "ratio", change->ratio);
	json_real(json, "low", change->low);
	json_real(json, "high", change->high);
	json_string(json, "verdict", change_verdict_name(change->verdict));
	if (change->rounds_needed)
		json_whole(json, "rounds_needed", change->rounds_needed);
}

static void print_measure(struct json *json, const struct compare_result *result,
			  const struct side *side, size_t index)
{
	const struct compared_measure *measure = &result->measures.items[index];
	const struct run_series *series = &side->series[index];

	json_open(json, measure->name, '{');
	json_real(json, "mean", series->mean);
	json_string(json, "unit", measure->unit);
	json_string(json, "status", status_name(series->status));
	if (measure->mode != MODE_ALL)
		json_string(json, "mode", measure->mode == MODE_USER ? "user" : "kernel");
	if (side != result->sides)
		print_change(json, &series->change);
	if (status_has_number(series->status)) {
		json_real(json, "stddev", series->deviation);
		json_real(json, "median", series->median);
		json_real(json, "min", series->min);
		json_real(json, "max", series->max);
		json_whole(json, "outliers", series->outliers);
	}
	if (index == result->metric) {
		json_open(json, "values", '[');
		for (size_t i = 0; i < result->rounds; i++)
			json_real(json, NULL, series->values[i]);
		json_close(json, ']');
	}
	json_close(json, '}');
}

static void print_amount(struct json *json, struct amount amount)
{
	json_real(json, "change", amount.seconds);
	json_real(json, "low", amount.seconds - amount.error);
	json_real(json, "high", amount.seconds + amount.error);
}

static void print_causes(struct json *json, const struct side *side)
{
	json_open(json, "causes", '{');
	vec_each(cause, &side->causes) {
		json_open(json, cause->key, '{');
		print_amount(json, cause->change);
		json_close(json, '}');
	}
	json_close(json, '}');
}

static void print_functions(struct json *json, const struct side *side)
{
	json_open(json, "functions", '[');
	vec_each(function, &side->functions) {
		json_open(json, NULL, '{');
		json_string(json, "symbol", function->symbol);
		json_real(json, "before", function->before);
		json_real(json, "after", function->after);
		print_amount(json, function->change);
		json_close(json, '}');
	}
	json_close(json, ']');
}

static void print_side(struct json *json, const struct compare_result *result,
		       const struct side *side)
{
	bool is_baseline = side == result->sides;

	json_open(json, NULL, '{');
	json_string(json, "command", side->text);
	if (!is_baseline)
		json_string(json, "verdict",
			    change_verdict_name(side->series[result->metric].change.verdict));
	if (!is_baseline && !isnan(result->options->fail_above))
		json_bool(json, "fails", side_fails(result, side));
	json_open(json, "measures", '{');
	for (size_t i = 0; i < result->measures.len; i++)
		print_measure(json, result, side, i);
	json_close(json, '}');
	if (side->causes.len)
		print_causes(json, side);
	if (!is_baseline && result->function_rounds)
		print_functions(json, side);
	json_close(json, '}');
}

void compare_print_json(const struct compare_result *result, FILE *out)
{
	struct json json = { .out = out };

	json_open(&json, NULL, '{');
	json_whole(&json, "version", FORMAT_VERSION);
	json_whole(&json, "rounds", result->rounds);
	json_string(&json, "metric", result->measures.items[result->metric].name);
	json_real(&json, "margin", result->options->margin);
	json_whole(&json, "warmup", result->warmup_rounds);
	json_whole(&json, "seed", (uint64_t)result->options->seed);
	json_bool(&json, "interrupted", result->interrupted);
	if (result->function_rounds)
		json_whole(&json, "function_rounds", result->function_rounds);
	json_open(&json, "commands", '[');
	for (size_t i = 0; i < result->side_count; i++)
		print_side(&json, result, &result->sides[i]);
	json_close(&json, ']');
	json_open(&json, "warnings", '[');
	vec_each(warning, &result->warnings) {
		json_open(&json, NULL, '{');
		json_string(&json, "kind", warning->kind);
		json_string(&json, "message", warning->message.text);
		json_close(&json, '}');
	}
	json_close(&json, ']');
	json_close(&json, '}');
	fputc('\n', out);
}
