#include "compare/result.h"

#include <math.h>

#include "util/suggest.h"
#include "util/text.h"

static size_t find_measure(const struct compare_result *result, const char *name)
{
	for (size_t i = 0; i < result->measures.len; i++)
		if (text_iequal(name, result->measures.items[i].name))
			return i;
	return NO_MEASURE;
}

static bool is_generic(const struct event *event, enum perf_hw_id id)
{
	return event->class == EVENT_CORE && event->attr.type == PERF_TYPE_HARDWARE &&
	       event->attr.config == id && event_mode(event) != MODE_KERNEL;
}

static void add_counter(struct compare_result *result, const struct inherit_setup *setup,
			size_t counter)
{
	const char *name = setup->set.plan->counters.items[counter].name;
	const struct event *event = &setup->set.members[counter].event;
	bool is_time = event_is_clock(event) || event->class == EVENT_TOOL;

	if (find_measure(result, name) != NO_MEASURE)
		return;
	if (is_generic(event, PERF_COUNT_HW_CPU_CYCLES))
		result->cycles = result->measures.len;
	if (is_generic(event, PERF_COUNT_HW_INSTRUCTIONS))
		result->instructions = result->measures.len;
	*vec_push(&result->measures) = (struct compared_measure){
		.name = name,
		.unit = is_time        ? "s"
			: *event->unit ? event->unit
				       : "count",
		.mode = is_time || setup->set.members[counter].status != PTOP_EXACT
				? MODE_ALL
				: event_mode(event),
		.counter = counter,
		.scale = is_time ? 1e-9 : event->scale,
	};
}

static bool list_measures(struct compare_result *result, const struct inherit_setup *setup,
			  struct error *error)
{
	static const struct compared_measure basic[BASIC_MEASURES] = {
		[MEASURE_WALL_TIME] = { "wall_time", "s" },
		[MEASURE_CPU_TIME] = { "cpu_time", "s" },
		[MEASURE_USER_TIME] = { "user_time", "s" },
		[MEASURE_SYSTEM_TIME] = { "system_time", "s" },
		[MEASURE_RUN_DELAY] = { "run_delay", "s" },
		[MEASURE_MAX_RSS] = { "max_rss", "bytes" },
	};
	struct suggestion suggestion = suggest_for(result->options->metric);

	memcpy(vec_extend(&result->measures, BASIC_MEASURES), basic, sizeof(basic));
	for (size_t i = 0; i < setup->set.plan->counters.len; i++)
		add_counter(result, setup, i);
	result->metric = find_measure(result, result->options->metric);
	if (result->metric != NO_MEASURE)
		return true;
	vec_each(measure, &result->measures)
		suggest_consider(&suggestion, measure->name);
	suggest_error(&suggestion, "measure",
		      "--metric takes wall_time, cpu_time, run_delay, max_rss or an event of -e",
		      error);
	return false;
}

bool compare_result_init(struct compare_result *result, const struct compare_options *options,
			 const struct inherit_setup *setup, struct error *error)
{
	*result = (struct compare_result){ .options = options,
					   .cycles = NO_MEASURE,
					   .instructions = NO_MEASURE };
	if (!list_measures(result, setup, error))
		return false;
	for (size_t i = 0; i < options->command_count; i++) {
		struct side *side = &result->sides[result->side_count++];

		side->text = options->commands[i];
		side->series = xcalloc(result->measures.len, sizeof(*side->series));
		snprintf(side->label, sizeof(side->label), "command %c", side_letter(result, side));
		result->conditions[i].name = side->label;
		if (!words_split(&side->words, side->text, options->shell, error))
			return false;
	}
	return true;
}

void compare_result_done(struct compare_result *result)
{
	for (struct side *side = result->sides; side < result->sides + result->side_count; side++) {
		for (size_t i = 0; i < result->measures.len; i++)
			free(side->series[i].values);
		free(side->series);
		words_done(&side->words);
		vec_free(&side->causes);
		vec_each(function, &side->functions)
			free(function->symbol);
		vec_free(&side->functions);
	}
	vec_free(&result->measures);
	vec_free(&result->warnings);
}

void compare_result_note(struct compare_result *result, struct side *side, size_t measure,
			 struct value value)
{
	struct run_series *series = &side->series[measure];
	enum ptop_status *status = value_known(value) ? &series->status : &series->gap;

	*status = status_weakest(*status, value.status);
	/* The room doubles each time that the rounds reach a power of two. */
	if (!(result->rounds & (result->rounds - 1)))
		series->values =
			xreallocarray(series->values, 2 * result->rounds + 1, sizeof(double));
	series->values[result->rounds] = value_known(value) ? value.number : (double)NAN;
}

static void summarize(struct run_series *series, size_t rounds)
{
	double *sorted = xcalloc(rounds, sizeof(*sorted));
	struct sample_moments moments = { 0 };

	for (size_t i = 0; i < rounds; i++) {
		if (isnan(series->values[i]))
			continue;
		sorted[moments.count] = series->values[i];
		moments_add(&moments, series->values[i]);
	}
	/* Which runs miss their turn on a counter is chance, so the others stand for them. */
	if (series->gap == PTOP_NOT_COUNTED && moments.count)
		series->status = status_weakest(series->status, PTOP_SCALED);
	else
		series->status = status_weakest(series->status, series->gap);
	series->mean = series->deviation = series->median = series->min = series->max = (double)NAN;
	if (status_has_number(series->status)) {
		numbers_sort(sorted, moments.count);
		series->mean = moments.mean;
		series->deviation = moments_deviation(&moments);
		series->median = sorted_quantile(sorted, moments.count, 0.5);
		series->min = sorted[0];
		series->max = sorted[moments.count - 1];
		series->outliers = sorted_outliers(sorted, moments.count);
	}
	free(sorted);
}

/* A partial number is only a lower bound, so it has no ratio. */
static struct paired_change compare_series(const struct compare_result *result,
					   const struct side *side, size_t measure)
{
	const struct run_series *base = &result->sides[0].series[measure];
	const struct run_series *series = &side->series[measure];
	double *before = xcalloc(2 * result->rounds, sizeof(*before));
	double *after = before + result->rounds;
	struct paired_runs runs = {
		before, after, .margin = result->options->margin,
		/* These are near 0 in some runs and large in others, and their means matter. */
		.by_difference = measure == MEASURE_RUN_DELAY || measure == MEASURE_SYSTEM_TIME ||
				 measure == MEASURE_USER_TIME
	};
	bool whole = status_weakest(base->status, series->status) < PTOP_PARTIAL;

	for (size_t i = 0; whole && i < result->rounds; i++) {
		before[runs.rounds] = base->values[i];
		after[runs.rounds] = series->values[i];
		runs.rounds += !isnan(base->values[i]) && !isnan(series->values[i]);
	}
	struct paired_change change = change_of(runs);

	free(before);
	return change;
}

void compare_result_finish(struct compare_result *result)
{
	for (size_t i = 0; i < result->side_count; i++) {
		struct side *side = &result->sides[i];
		enum ptop_status *of_delay = &side->series[MEASURE_RUN_DELAY].status;

		if (!conditions_know_run_delay(&result->conditions[i]))
			*of_delay = status_weakest(*of_delay, PTOP_PARTIAL);
		for (size_t measure = 0; measure < result->measures.len; measure++) {
			summarize(&side->series[measure], result->rounds);
			if (i)
				side->series[measure].change =
					compare_series(result, side, measure);
		}
	}
}

bool side_fails(const struct compare_result *result, const struct side *side)
{
	const struct paired_change *change = &side->series[result->metric].change;
	double limit = result->options->fail_above;

	/* A rise from 0 has no ratio, and is above any limit. */
	if (isnan(change->ratio))
		return change->verdict == CHANGE_HIGHER && !isnan(limit);
	return side != result->sides && change->low > 1 + limit;
}
