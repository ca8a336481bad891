/* The statistics, against published tables and data, and by seeded simulation. */
#include "model/statistics.h"

#include "unit.h"
#include "util/alloc.h"

#define TRIALS 2000
#define MOST_ROUNDS 1000

/* The two-sided critical values of any table of Student's t. */
TEST(critical_values_match_the_table)
{
	static const struct {
		double degrees, at_10_percent, at_5_percent, at_1_percent;
	} table[] = {
		{ 1, 6.314, 12.706, 63.657 }, { 2, 2.920, 4.303, 9.925 },
		{ 3, 2.353, 3.182, 5.841 },   { 4, 2.132, 2.776, 4.604 },
		{ 5, 2.015, 2.571, 4.032 },   { 10, 1.812, 2.228, 3.169 },
		{ 20, 1.725, 2.086, 2.845 },  { 30, 1.697, 2.042, 2.750 },
		{ 60, 1.671, 2.000, 2.660 },  { 100, 1.660, 1.984, 2.626 },
		{ 1e6, 1.645, 1.960, 2.576 },
	};

	for (size_t i = 0; i < ARRAY_LEN(table); i++) {
		assert_near(student_critical(0.10, table[i].degrees), table[i].at_10_percent, 5e-4);
		assert_near(student_critical(0.05, table[i].degrees), table[i].at_5_percent, 5e-4);
		assert_near(student_critical(0.01, table[i].degrees), table[i].at_1_percent, 5e-4);
	}
	assert_near(student_tails(0, 7), 1, 0);
	assert_near(student_tails((double)INFINITY, 7), 0, 0);
}

/* Student's own data of 1908 on sleep. R's paired t.test gives 0.7001 to 2.4599, and p 0.002833. */
TEST(paired_interval_matches_students_example)
{
	static const double first[] = { 0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0 };
	static const double second[] = { 1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4 };
	double before[10], after[10];

	for (size_t i = 0; i < 10; i++) {
		before[i] = exp(first[i]);
		after[i] = exp(second[i]);
	}
	struct paired_change ratios = change_of((struct paired_runs){ before, after, 10 });
	struct paired_change differences = change_of((struct paired_runs){ first, second, 10 });

	assert_near(log(ratios.ratio), 1.58, 1e-9);
	assert_near(log(ratios.low), 0.7001142, 1e-6);
	assert_near(log(ratios.high), 2.4598858, 1e-6);
	assert_near(differences.low, 1 + 0.7001142 / 0.75, 1e-6);
	assert_near(differences.high, 1 + 2.4598858 / 0.75, 1e-6);
	assert_near(student_tails(4.0621, 9), 0.002833, 1e-6);
}

static struct paired_change change_of_three(double a, double b, double c, double baseline)
{
	return change_of((struct paired_runs){ (double[]){ baseline, baseline, baseline },
					       (double[]){ a, b, c }, 3, .margin = 0.01 });
}

TEST(verdicts_follow_the_interval_and_the_margin)
{
	assert_int_equal(change_of_three(105, 105.1, 104.9, 100).verdict, CHANGE_HIGHER);
	assert_int_equal(change_of_three(95, 95.1, 94.9, 100).verdict, CHANGE_LOWER);
	assert_int_equal(change_of_three(100.5, 100.6, 100.4, 100).verdict, CHANGE_SAME);
	assert_int_equal(change_of_three(97, 100, 103, 100).verdict, CHANGE_UNKNOWN);
	assert_int_equal(change_of_three(0, 0, 0, 0).verdict, CHANGE_SAME);
	assert_int_equal(change_of_three(0, 0, 0, 5).verdict, CHANGE_LOWER);
	assert_int_equal(change_of_three(5, 5, 5, 0).verdict, CHANGE_HIGHER);
	assert_true(isnan(change_of_three(5, 5, 5, 0).ratio));
}

TEST(one_round_has_a_ratio_and_no_verdict)
{
	struct paired_change change =
		change_of((struct paired_runs){ (double[]){ 1 }, (double[]){ 2 }, 1 });

	assert_near(change.ratio, 2, 1e-12);
	assert_true(isnan(change.low) && isnan(change.high));
	assert_int_equal(change.verdict, CHANGE_UNKNOWN);
}

static double uniform(uint64_t *seed)
{
	return ((double)random_below(seed, 1U << 30) + 0.5) / (1U << 30);
}

static double normal(uint64_t *seed)
{
	double radius = sqrt(-2 * log(uniform(seed)));

	return radius * cos(2 * M_PI * uniform(seed));
}

struct machine {
	uint64_t seed;
	double noise;
	bool restless; /* A load that comes and goes doubles the times, and some runs stall. */
	bool loaded;
};

static double time_a_run(struct machine *machine, double work)
{
	if (machine->restless && uniform(&machine->seed) < 0.05)
		machine->loaded = !machine->loaded;
	if (machine->restless && uniform(&machine->seed) < 0.02)
		work *= 5;
	return work * (machine->loaded ? 2 : 1) * exp(machine->noise * normal(&machine->seed));
}

static struct paired_change simulate(struct machine *machine, double ratio, size_t rounds)
{
	static double times[2][MOST_ROUNDS];

	assert_in_range(rounds, 2, MOST_ROUNDS);
	for (size_t i = 0; i < rounds; i++) {
		size_t first = random_below(&machine->seed, 2);

		times[first][i] = time_a_run(machine, first ? ratio : 1);
		times[!first][i] = time_a_run(machine, first ? 1 : ratio);
	}
	return change_of((struct paired_runs){ times[0], times[1], rounds, .margin = 0.01 });
}

/* Over 2,000 trials, a share of 5% has a standard error of 0.5%. */
TEST(intervals_cover_the_truth_95_times_in_100)
{
	static const size_t rounds[] = { 3, 30 };

	for (size_t i = 0; i < 2 * ARRAY_LEN(rounds); i++) {
		struct machine machine = { .seed = 1 + i, .noise = 0.05, .restless = i % 2 };
		double covered = 0;

		for (int trial = 0; trial < TRIALS; trial++) {
			struct paired_change change = simulate(&machine, 1.05, rounds[i / 2]);

			covered += change.low <= 1.05 && 1.05 <= change.high;
		}
		assert_true(covered / TRIALS > 0.935);
		assert_true(machine.restless || covered / TRIALS < 0.965);
	}
}

TEST(a_command_seldom_differs_from_itself_under_a_changing_load)
{
	struct machine machine = { .seed = 11, .noise = 0.05, .restless = true };
	double differed = 0;

	for (int trial = 0; trial < TRIALS; trial++)
		differed += simulate(&machine, 1, 30).verdict > CHANGE_SAME;
	assert_true(differed / TRIALS <= 0.05);
}

TEST(the_rounds_that_it_asks_for_settle_four_trials_in_five)
{
	double before[10], after[10], settled = 0;
	struct machine machine = { .seed = 21, .noise = 0.05 };

	/* These have just the simulation's mean and deviation. */
	for (int i = 0; i < 10; i++) {
		before[i] = 1;
		after[i] = 1.03 * exp((i % 2 ? 1 : -1) * 0.05 * sqrt(2 * 0.9));
	}
	struct paired_change first =
		change_of((struct paired_runs){ before, after, 10, .margin = 0.01 });

	assert_int_equal(first.verdict, CHANGE_UNKNOWN);
	for (int trial = 0; trial < TRIALS; trial++)
		settled += simulate(&machine, 1.03, first.rounds_needed).verdict == CHANGE_HIGHER;
	assert_near(settled / TRIALS, 0.82, 0.05);
}

TEST(holm_steps_down_and_stops_at_the_first_failure)
{
	bool found[4];

	holm_select((double[]){ 0.01, 0.04, 0.03, 0.005 }, 4, found);
	assert_memory_equal(found, ((bool[]){ true, false, false, true }), sizeof(found));
	holm_select((double[]){ 0.02, 0.013, 0.02, 0.02 }, 4, found);
	assert_memory_equal(found, ((bool[]){ false, false, false, false }), sizeof(found));
}

TEST(merged_moments_are_those_of_all_the_numbers)
{
	struct sample_moments parts[3] = { 0 }, merged = { 0 };

	for (int i = 1; i <= 9; i++)
		moments_add(&parts[i > 2], i);
	for (int i = 0; i < 3; i++)
		moments_merge(&merged, &parts[i]);
	assert_near(merged.mean, 5, 1e-12);
	assert_near(moments_deviation(&merged), sqrt(7.5), 1e-12);
}

TEST(quantiles_and_outliers)
{
	double numbers[] = { 10, 12, 11, 90, 9, 10, 11 };

	numbers_sort(numbers, 7);
	assert_near(sorted_quantile(numbers, 7, 0.5), 11, 0);
	assert_near(sorted_quantile(numbers, 7, 0.75), 11.5, 0);
	assert_int_equal(sorted_outliers(numbers, 7), 1);
	assert_int_equal(sorted_outliers(numbers, 6), 0);
}

/* Anscombe's first set, in the order of x: the slope is 0.5001, and its p is 0.00217. */
TEST(drift_matches_anscombes_regression)
{
	static const double y[] = { 4.26, 5.68, 7.24,  4.82, 6.95, 8.81,
				    8.04, 8.33, 10.84, 7.58, 9.96 };
	struct drift drift = { 0 };

	for (size_t i = 0; i < ARRAY_LEN(y); i++)
		drift_add(&drift, y[i]);
	assert_near(drift_rise(&drift), 5.001, 1e-3);
	assert_near(drift_chance(&drift), 0.00217, 1e-5);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(critical_values_match_the_table),
		cmocka_unit_test(paired_interval_matches_students_example),
		cmocka_unit_test(verdicts_follow_the_interval_and_the_margin),
		cmocka_unit_test(one_round_has_a_ratio_and_no_verdict),
		cmocka_unit_test(intervals_cover_the_truth_95_times_in_100),
		cmocka_unit_test(a_command_seldom_differs_from_itself_under_a_changing_load),
		cmocka_unit_test(the_rounds_that_it_asks_for_settle_four_trials_in_five),
		cmocka_unit_test(holm_steps_down_and_stops_at_the_first_failure),
		cmocka_unit_test(merged_moments_are_those_of_all_the_numbers),
		cmocka_unit_test(quantiles_and_outliers),
		cmocka_unit_test(drift_matches_anscombes_regression),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
