#include "compare/timing.h"

#include <sys/param.h>

#include "process/signals.h"
#include "stat/run.h"
#include "util/clock.h"

#define LEAST_ROUNDS 5
#define PILOT_SHARE 20 /* The first twentieth of the duration shows how long a round takes. */

struct timing {
	struct stat_options *counted;
	struct tally *tally;
	bool warming_up;
	uint64_t started_at;
	size_t rounds; /* with the warm-up */
};

static struct value seconds(uint64_t ns, enum ptop_status status)
{
	return (struct value){ ns_to_seconds(ns), 1, status };
}

static void note_run(struct compare_result *result, struct side *side,
		     const struct run_outcome *outcome, const struct tally *tally)
{
	const struct child_account *account = &outcome->account;
	struct conditions *conditions = &result->conditions[side - result->sides];
	enum ptop_status whole = account->left_running ? PTOP_PARTIAL : PTOP_EXACT;
	const struct value basic[BASIC_MEASURES] = {
		[MEASURE_WALL_TIME] = seconds(outcome->elapsed_ns, PTOP_EXACT),
		[MEASURE_CPU_TIME] = seconds(account->user_ns + account->system_ns, whole),
		[MEASURE_USER_TIME] = seconds(account->user_ns, whole),
		[MEASURE_SYSTEM_TIME] = seconds(account->system_ns, whole),
		[MEASURE_RUN_DELAY] = seconds(account->run_delay_ns,
					      account->has_run_delay ? whole : PTOP_NOT_SUPPORTED),
		[MEASURE_MAX_RSS] = { (double)account->max_rss_bytes, 1,
				      account->max_rss_bytes ? whole : PTOP_UNMONITORED },
	};

	conditions_add_run(conditions, outcome->elapsed_ns, account);
	for (size_t i = 0; i < BASIC_MEASURES; i++)
		compare_result_note(result, side, i, basic[i]);
	for (size_t i = BASIC_MEASURES; i < result->measures.len; i++) {
		const struct compared_measure *measure = &result->measures.items[i];
		const struct count *count = &tally->rows->cells[INPUT_COUNT + measure->counter].sum;

		conditions_add_count(conditions, measure->name, count);
		compare_result_note(result, side, i, value_of_count(count, measure->scale));
	}
}

static enum turn_end take_turn(struct runner *runner, struct side *side, void *context)
{
	struct timing *timing = context;
	struct stat_report quiet = { .options = timing->counted };

	timing->counted->request.command = side->words.list.items;
	struct run_outcome outcome = stat_run_once(&quiet, timing->tally);
	enum turn_end end = TURN_FAILED;

	if (outcome.counted || signals_ending_seen())
		end = runner_judge(runner, side->text, outcome.status);
	else
		runner->status = outcome.status;
	if (!end && !timing->warming_up)
		note_run(runner->result, side, &outcome, timing->tally);
	tally_clear(timing->tally);
	return end;
}

static uint64_t time_spent(const struct timing *timing)
{
	return now_ns() - timing->started_at;
}

static uint64_t round_time(const struct timing *timing)
{
	return timing->rounds ? time_spent(timing) / timing->rounds : 0;
}

static bool pilot_is_over(const struct timing *timing, const struct compare_options *options)
{
	return timing->rounds && time_spent(timing) >= options->duration_ns / PILOT_SHARE;
}

static bool is_warm(const struct timing *timing, const struct compare_options *options)
{
	if (options->warmup != AUTOMATIC_WARMUP)
		return timing->rounds >= (size_t)options->warmup;
	return options->rounds ? timing->rounds > 0 : pilot_is_over(timing, options);
}

/*
 * The number is fixed from the time alone, and early. To go on until the answer looked clear would
 * find differences that are not there. Gives 0 while it is too early to say.
 */
static size_t plan_rounds(const struct timing *timing, const struct compare_result *result)
{
	const struct compare_options *options = result->options;

	if (options->rounds || !pilot_is_over(timing, options))
		return (size_t)options->rounds;
	size_t more = excess(options->duration_ns, time_spent(timing)) / MAX(round_time(timing), 1);

	return MIN(MAX(result->rounds + more, LEAST_ROUNDS), MOST_ROUNDS);
}

enum turn_end timing_run(struct runner *runner, struct stat_options *counted, struct tally *tally)
{
	struct compare_result *result = runner->result;
	struct timing timing = { counted, tally, .warming_up = true, .started_at = now_ns() };
	enum turn_end end = TURN_DONE;
	size_t planned = 0;

	for (; !end && !is_warm(&timing, result->options); timing.rounds++) {
		runner_show_progress(runner, "Warming up", timing.rounds, 0, 0);
		end = runner_round(runner, take_turn, &timing);
	}
	result->warmup_rounds = timing.rounds;
	timing.warming_up = false;
	struct machine_times start = machine_times_now();

	for (; !end; timing.rounds++) {
		planned = planned ? planned : plan_rounds(&timing, result);
		if (result->rounds >= (planned ? planned : MOST_ROUNDS))
			break;
		runner_show_progress(runner, "Measuring", result->rounds, planned,
				     round_time(&timing));
		end = runner_round(runner, take_turn, &timing);
		result->rounds += !end;
	}
	conditions_warn(result->conditions, result->side_count, start, machine_times_now(),
			&result->warnings);
	return end;
}
