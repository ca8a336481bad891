/* The warnings, the causes of a change and the first sentence, on made-up runs. */
#include "compare/causes.h"

#include <math.h>

#include "compare/report.h"
#include "unit.h"
#include "util/clock.h"

static const char *only_warning(const struct conditions *conditions, double others, double steal)
{
	struct machine_times end = { .at_ns = 10 * NS_PER_S,
				     .busy_ns = 10 * NS_PER_S,
				     .others_ns = (uint64_t)(others * 1e10),
				     .steal_ns = (uint64_t)(steal * 1e10) };
	warnings found = { 0 };

	conditions_warn(conditions, 1, (struct machine_times){ 0 }, end, &found);
	assert_true(found.len < 2);
	const char *kind = found.len ? found.items[0].kind : "none";

	vec_free(&found);
	return kind;
}

static struct conditions twenty_runs(double growth, struct child_account account)
{
	struct conditions conditions = { 0 };
	uint64_t seed = 1;

	account.user_ns = 100 * NS_PER_MS;
	for (int i = 0; i < 20; i++)
		conditions_add_run(&conditions,
				   (uint64_t)(1e8 * (1 + growth * i / 19)) +
					   random_below(&seed, 4 * NS_PER_MS),
				   &account);
	return conditions;
}

TEST(each_condition_has_its_warning_and_a_quiet_run_has_none)
{
	struct child_account one_thread = { .thread_cpu_ns = 100 * NS_PER_MS };
	struct conditions quiet = twenty_runs(0, one_thread);
	struct conditions drifting = twenty_runs(0.1, one_thread);
	struct conditions preempted =
		twenty_runs(0, (struct child_account){ .forced_switches = 20 });

	one_thread.run_delay_ns = 10 * NS_PER_MS;
	struct conditions queued = twenty_runs(0, one_thread);

	assert_string_equal(only_warning(&quiet, 3, 0.01), "none");
	assert_string_equal(only_warning(&quiet, 0, 0.05), "steal");
	assert_string_equal(only_warning(&drifting, 0, 0), "drift");
	assert_string_equal(only_warning(&queued, 0, 0), "run_queue");
	assert_string_equal(only_warning(&preempted, 1, 0), "run_queue");
	assert_string_equal(only_warning(&preempted, 0, 0), "none");
}

enum {
	CYCLES = BASIC_MEASURES,
	INSTRUCTIONS,
	MEASURES
};

struct program {
	double instructions, ipc, hertz, cpus, waiting;
};

static void make_series(struct run_series *series, double *values, struct program program)
{
	values[INSTRUCTIONS] = program.instructions;
	values[CYCLES] = program.instructions / program.ipc;
	values[MEASURE_CPU_TIME] = values[CYCLES] / program.hertz;
	values[MEASURE_WALL_TIME] = values[MEASURE_CPU_TIME] / program.cpus + program.waiting;
	for (size_t i = 0; i < MEASURES; i++)
		series[i] = (struct run_series){ &values[i], PTOP_EXACT, .mean = values[i] };
}

/* The baseline takes one second. The parts are instructions, IPC, clock speed and waiting. */
static void assert_causes(struct program after, const double expected[4])
{
	struct compared_measure measures[MEASURES] = { 0 };
	struct run_series series[2][MEASURES];
	double values[2][MEASURES] = { 0 };
	struct compare_result result = {
		.measures = { measures, MEASURES },
		.cycles = CYCLES,
		.instructions = INSTRUCTIONS,
		.sides = { { .series = series[0] }, { .series = series[1] } },
		.rounds = 1,
	};

	make_series(series[0], values[0], (struct program){ 4e9, 2, 2e9, 1, 0 });
	make_series(series[1], values[1], after);
	causes_find(&result, &result.sides[1]);
	assert_int_equal(result.sides[1].causes.len, 4);
	for (size_t i = 0; i < result.sides[1].causes.len; i++)
		assert_near(result.sides[1].causes.items[i].change.seconds, expected[i], 1e-9);
	vec_free(&result.sides[1].causes);
}

TEST(each_factor_gets_the_change_that_it_made)
{
	assert_causes((struct program){ 6e9, 2, 2e9, 1, 0 }, (double[]){ 0.5, 0, 0, 0 });
	assert_causes((struct program){ 4e9, 1, 2e9, 1, 0 }, (double[]){ 0, 1, 0, 0 });
	assert_causes((struct program){ 4e9, 2, 4e9, 1, 0 }, (double[]){ 0, 0, -0.5, 0 });
	assert_causes((struct program){ 4e9, 2, 2e9, 1, 3 }, (double[]){ 0, 0, 0, 3 });
	assert_causes((struct program){ 8e9, 1, 2e9, 1, 1 }, (double[]){ 1.5, 1.5, 0, 1 });
	assert_causes((struct program){ 4e9, 2, 2e9, 4, 0 }, (double[]){ 0, 0, 0, -0.75 });
}

static void assert_sentence(struct paired_change change, const char *expected)
{
	struct compare_options options = { 0 };
	struct compared_measure measure = { "wall_time", "s" };
	struct run_series series[BASIC_MEASURES] = { { .mean = (double)NAN, .change = change } };
	struct compare_result result = {
		.options = &options,
		.measures = { &measure, 1 },
		.sides = { { "old", .series = series }, { "new", .series = series } },
		.side_count = 2,
	};
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	compare_print_text(&result, out);
	fclose(out);
	text[strcspn(text, "\n")] = '\0';
	assert_string_equal(text, expected);
	free(text);
}

TEST(a_change_and_its_interval_have_one_unit)
{
	assert_sentence((struct paired_change){ 1.5, 1.4, 1.6, .verdict = CHANGE_HIGHER },
			"new is 50.0% slower than old (95% interval: +40.0% to +60.0%).");
	assert_sentence((struct paired_change){ 3, 2.5, 3.6, .verdict = CHANGE_HIGHER },
			"new is 3.00 times slower than old (95% interval: 2.50 to 3.60 times).");
	assert_sentence((struct paired_change){ 0.25, 0.2, 0.4, .verdict = CHANGE_LOWER },
			"new is 4.00 times faster than old (95% interval: 2.50 to 5.00 times).");
}

TEST(no_more_rounds_are_advised_than_can_be_run)
{
	assert_sentence(
		(struct paired_change){ 1, 0.5, 2, .rounds_needed = MOST_ROUNDS + 1 },
		"It is not known whether new differs in wall_time from old (95% interval: "
		"-50.0% to +100.0%); even 100000 rounds would not settle it, so try a wider "
		"--margin.");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_condition_has_its_warning_and_a_quiet_run_has_none),
		cmocka_unit_test(each_factor_gets_the_change_that_it_made),
		cmocka_unit_test(a_change_and_its_interval_have_one_unit),
		cmocka_unit_test(no_more_rounds_are_advised_than_can_be_run),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
