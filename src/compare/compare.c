#include "compare/compare.h"

#include <errno.h>
#include <math.h>
#include <unistd.h>

#include "compare/causes.h"
#include "compare/functions.h"
#include "compare/report.h"
#include "compare/timing.h"
#include "counter/refusal.h"
#include "output/result_file.h"
#include "util/message.h"

#define EXIT_WORSE 3
#define DEFAULT_EVENTS \
	"{cycles,instructions},branch-misses,cache-misses,page-faults,context-switches"

static void warn_of_shell_syntax(struct compare_result *result, const struct words *words,
				 const char *name)
{
	struct warning warning = { .kind = "no_shell" };

	error_set(&warning.message,
		  "%s holds a shell's syntax, which was passed on as plain text (add --shell, or "
		  "quote it)",
		  name);
	if (words->seems_shell)
		*vec_push(&result->warnings) = warning;
}

/* Nothing runs if the measure that decides cannot be had. */
static bool check_metric(const struct compare_result *result, const struct inherit_setup *setup,
			 struct error *error)
{
	if (result->metric < BASIC_MEASURES)
		return true;
	const struct compared_measure *metric = &result->measures.items[result->metric];
	const struct plan_counter *counter = &setup->set.plan->counters.items[metric->counter];
	const struct member *member = &setup->set.members[metric->counter];

	if (member->status == PTOP_EXACT || counter->event.class == EVENT_TOOL ||
	    (counter->proc_fallback && setup->clock.status == PTOP_EXACT))
		return true;
	if (member->status != PTOP_DENIED)
		return fail(error,
			    "%s cannot be counted here (choose another --metric, such as "
			    "cpu_time, or see `ptop doctor`)",
			    metric->name);
	refusal_explain(error, metric->name, member, SCOPE_TASK);
	return false;
}

static FILE *open_output(const char *path, struct error *error)
{
	FILE *out = path ? result_file_open(path) : stdout;

	if (!out)
		error_set(error, "cannot write to %s: %s", path, strerror(errno));
	return out;
}

/* A limit that could not be checked must not pass for one that was kept. */
static int check_limit(const struct compare_result *result)
{
	int status = EXIT_SUCCESS;
	struct error error;

	for (size_t i = 1; !isnan(result->options->fail_above) && i < result->side_count; i++) {
		const struct side *side = &result->sides[i];
		const struct paired_change *change = &side->series[result->metric].change;
		const char *metric = result->measures.items[result->metric].name;

		if (side_fails(result, side)) {
			error_set(&error, "%s of \"%s\" is more than %g%% above the baseline's",
				  metric, side->text, 100 * result->options->fail_above);
			status = report(&error, EXIT_WORSE);
		} else if (isnan(change->ratio) && !change->verdict && !change->rounds_needed) {
			error_set(&error,
				  "--fail-above cannot be checked, because %s was not "
				  "measured in full (choose another --metric)",
				  metric);
			status = report(&error, status ? status : EXIT_FAILURE);
		}
	}
	return status;
}

static int conclude(struct compare_result *result, FILE *out, int status)
{
	const struct compare_options *options = result->options;
	const char *name = options->output ? options->output : "standard output";
	struct error error;

	if (!result->rounds) {
		error_set(&error, "interrupted before the first round was measured");
		return report(&error, status);
	}
	compare_result_finish(result);
	for (size_t i = 1; i < result->side_count; i++)
		causes_find(result, &result->sides[i]);
	if (out != stdout && !result_file_empty(out)) {
		error_set(&error, "cannot write to %s: %s", name, strerror(errno));
		return report(&error, EXIT_FAILURE);
	}
	if (options->format == COMPARE_JSON)
		compare_print_json(result, out);
	else
		compare_print_text(result, out);
	status = finish_output(out, name, status);
	return status ? status : check_limit(result);
}

static int run_rounds(struct runner *runner, struct stat_options *counted, struct tally *tally)
{
	struct compare_result *result = runner->result;
	struct error error;

	if (!check_metric(result, tally->setup, &error))
		return report(&error, EXIT_FAILURE);
	FILE *out = open_output(result->options->output, &error);

	if (!out)
		return report(&error, EXIT_FAILURE);
	for (size_t i = 0; i < result->side_count; i++)
		warn_of_shell_syntax(result, &result->sides[i].words, result->sides[i].label);
	warn_of_shell_syntax(result, &runner->prepare, "--prepare");
	enum turn_end end = timing_run(runner, counted, tally);

	if (!end && result->options->functions)
		end = functions_run(runner);
	runner_hide_progress(runner);
	int status = end == TURN_FAILED ? runner->status : conclude(result, out, runner->status);

	if (out != stdout)
		fclose(out);
	return status;
}

static int compare_with(struct compare_options *options, struct tally *tally)
{
	struct compare_result result;
	struct runner runner = { .output = -1 };
	struct error error;
	int status = compare_result_init(&result, options, tally->setup, &error) &&
				     runner_init(&runner, &result, &error)
			     ? run_rounds(&runner, &options->stat, tally)
			     : report(&error, EXIT_USAGE);

	runner_done(&runner);
	compare_result_done(&result);
	return status;
}

int compare_run(struct compare_options *options)
{
	struct stat_options *counted = &options->stat;
	struct selection selection;
	struct inherit_setup setup;
	struct tally tally = { .setup = &setup, .selection = &selection };
	struct error error;
	int status;

	if (!options->events_chosen)
		*vec_push(&counted->choices) = (struct stat_choice){ .list = DEFAULT_EVENTS };
	/* Each turn sets its own command. Until then, this says that a command is the target. */
	counted->request.command = options->commands;
	if (!selection_init(&selection, counted, &error)) {
		status = report(&error, EXIT_USAGE);
	} else if (!request_counts_command(&counted->request)) {
		error_set(&error, "these events count a whole machine, and not one command (use "
				  "`ptop stat -a`)");
		status = report(&error, EXIT_USAGE);
	} else {
		/* Times and memory need no counter, so only events that were asked for must count.
		 */
		bool counts =
			inherit_setup_init(&setup, &counted->request, &selection.counted, &error);

		status = counts || !options->events_chosen ? compare_with(options, &tally)
							   : report(&error, EXIT_FAILURE);
		inherit_setup_done(&setup);
	}
	selection_done(&selection);
	return status;
}
