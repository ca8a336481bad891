#include "compare/functions.h"

#include <math.h>
#include <sys/param.h>
#include <uthash.h>

#include "profile/run.h"
#include "util/clock.h"
#include "util/text.h"

#define LEAST_ROUNDS 10 /* Fewer leave too little to tell one function among hundreds by. */
#define MOST_SAMPLED_ROUNDS 200
#define FREQUENCY 4000
#define UNNAMED "[no symbol]"

/* Two builds have different files and addresses, so a function is known by its name alone. */
struct function_times {
	char *symbol;
	UT_hash_handle hh;
	double seconds[]; /* for each round, one for each side */
};

struct sampled_rounds {
	struct profile_run run;
	struct function_times *functions;
	size_t sides, planned, done;
	double sample_seconds; /* what one sample stands for */
	bool noted;
};

static bool choose_event(struct profile_run *sampling, struct error *error)
{
	struct sampler_request *request = &sampling->request.sampling;

	/* A clock gives times, which compare between commands whatever the CPU's speed does. */
	*sampling = (struct profile_run){ .request.sampling.frequency = FREQUENCY };
	text_copy(request->name, sizeof(request->name), "cpu-clock");
	return event_parse(&request->event, request->name, error);
}

static double *times_of(struct sampled_rounds *rounds, const char *symbol)
{
	struct function_times *times;

	HASH_FIND_STR(rounds->functions, symbol, times);
	if (!times) {
		times = xcalloc(1,
				sizeof(*times) + rounds->planned * rounds->sides * sizeof(double));
		times->symbol = xstrdup(symbol);
		HASH_ADD_KEYPTR(hh, rounds->functions, times->symbol, strlen(symbol), times);
	}
	return &times->seconds[rounds->done * rounds->sides];
}

static void warn(struct compare_result *result, const char *note)
{
	struct warning warning = { .kind = "functions" };

	error_set(&warning.message, "--functions: %s", note);
	*vec_push(&result->warnings) = warning;
}

static void note_profile(struct sampled_rounds *rounds, struct compare_result *result, size_t side,
			 const struct profile *profile)
{
	for (size_t i = 0; i < profile->sampled_functions; i++) {
		const struct function *function = profile->functions.items[i];

		times_of(rounds, function->named ? function->symbol : UNNAMED)[side] +=
			ns_to_seconds(function->self.events);
	}
	if (profile->samples)
		rounds->sample_seconds = ns_to_seconds(profile->events) / (double)profile->samples;
	if (rounds->noted || !profile->notes.len)
		return;
	rounds->noted = true;
	vec_each(note, &profile->notes)
		warn(result, *note);
}

static enum turn_end take_turn(struct runner *runner, struct side *side, void *context)
{
	struct sampled_rounds *rounds = context;
	struct compare_result *result = runner->result;
	struct error error;

	rounds->run.command = side->words.list.items;
	struct profile_outcome outcome = profile_run(&rounds->run, &error);

	/* The timed rounds are still worth printing. */
	if (!outcome.profile) {
		warn(result, error.text);
		runner->status = EXIT_FAILURE;
		return TURN_INTERRUPTED;
	}
	enum turn_end end = runner_judge(runner, side->text, outcome.status);

	if (!end)
		note_profile(rounds, result, (size_t)(side - result->sides), outcome.profile);
	profile_free(outcome.profile);
	return end;
}

/* Gives the chance of so large a change in a function that had not changed. */
static double test_function(const struct sampled_rounds *rounds, const struct function_times *times,
			    size_t side, struct function_change *found)
{
	struct sample_moments steps = { 0 };
	double count = (double)rounds->done;

	*found = (struct function_change){ .symbol = times->symbol };
	for (size_t round = 0; round < rounds->done; round++) {
		const double *seconds = &times->seconds[round * rounds->sides];

		found->before += seconds[0] / count;
		found->after += seconds[side] / count;
		moments_add(&steps, seconds[side] - seconds[0]);
	}
	/* A few rounds can agree by luck, so the noise is at least that of counting samples. */
	double least = sqrt((found->before + found->after) * rounds->sample_seconds);
	double error = fmax(moments_deviation(&steps), least) / sqrt(count);

	found->change = (struct amount){ steps.mean, error };
	return student_tails(steps.mean / error, count - 1);
}

static int largest_first(const void *a, const void *b)
{
	const struct function_change *first = a, *second = b;

	return ORDER(fabs(second->change.seconds), fabs(first->change.seconds));
}

static void find_changes(const struct sampled_rounds *rounds, struct side *side, size_t index)
{
	size_t most = HASH_COUNT(rounds->functions), count = 0;
	struct function_change *changes = xcalloc(most, sizeof(*changes));
	double *chances = xcalloc(most, sizeof(*chances));
	bool *significant = xcalloc(most, sizeof(*significant));
	double critical = student_critical(SIGNIFICANCE, (double)rounds->done - 1);
	/* With so few samples no change could show, and testing them would only dull the test. */
	double least_seconds = critical * critical * rounds->sample_seconds / (double)rounds->done;

	for (const struct function_times *each = rounds->functions; each; each = each->hh.next) {
		chances[count] = test_function(rounds, each, index, &changes[count]);
		count += changes[count].before + changes[count].after > least_seconds;
	}
	holm_select(chances, count, significant);
	for (size_t i = 0; i < count; i++) {
		if (!significant[i])
			continue;
		changes[i].symbol = xstrdup(changes[i].symbol);
		changes[i].change.error *= critical;
		*vec_push(&side->functions) = changes[i];
	}
	vec_sort(&side->functions, largest_first);
	free(significant);
	free(chances);
	free(changes);
}

static void free_functions(struct sampled_rounds *rounds)
{
	struct function_times *times = rounds->functions;

	HASH_CLEAR(hh, rounds->functions);
	for (struct function_times *next; times; times = next) {
		next = times->hh.next;
		free(times->symbol);
		free(times);
	}
}

enum turn_end functions_run(struct runner *runner)
{
	struct compare_result *result = runner->result;
	const struct compare_options *options = result->options;
	struct sampled_rounds rounds = {
		.sides = result->side_count,
		.planned = MIN(MAX(result->rounds, LEAST_ROUNDS), MOST_SAMPLED_ROUNDS),
	};
	uint64_t started_at = now_ns();
	enum turn_end end = TURN_DONE;
	struct error error;

	if (!choose_event(&rounds.run, &error))
		return runner_fail(runner, &error, EXIT_FAILURE);
	while (!end && rounds.done < rounds.planned) {
		uint64_t round_ns = rounds.done ? (now_ns() - started_at) / rounds.done : 0;

		/* Reading symbols can take far longer than the command does. */
		if (rounds.done == 1 && !options->rounds)
			rounds.planned = MIN(rounds.planned,
					     MAX(options->duration_ns / round_ns, LEAST_ROUNDS));
		runner_show_progress(runner, "Sampling functions", rounds.done, rounds.planned,
				     round_ns);
		end = runner_round(runner, take_turn, &rounds);
		rounds.done += !end;
	}
	result->function_rounds = rounds.done < 2 ? 0 : rounds.done;
	for (size_t i = 1; result->function_rounds && rounds.functions && i < rounds.sides; i++)
		find_changes(&rounds, &result->sides[i], i);
	free_functions(&rounds);
	return end;
}
