#include "unit.h"

#include "counter/count.h"

static struct count counted(uint64_t raw, uint64_t enabled, uint64_t running)
{
	return count_from_reading(&(struct reading){ raw, enabled, running, .status = PTOP_EXACT });
}

static struct count unknown(enum ptop_status status, uint64_t time)
{
	return count_from_reading(&(struct reading){ .unwatched = time, .status = status });
}

static struct count sum(struct count a, struct count b)
{
	struct count total = { 0 };

	count_add(&total, &a);
	count_add(&total, &b);
	return total;
}

TEST(half_the_time_doubles_without_overflow)
{
	struct count count = counted(1000000000000, 1000000000000, 500000000000);

	assert_int_equal(count.value, 2000000000000);
	assert_int_equal(count.raw, 1000000000000);
	assert_int_equal(count.status, PTOP_SCALED);
	assert_near(count_coverage(&count), 0.5, 0);
}

TEST(whole_counts_keep_all_64_bits)
{
	assert_int_equal(counted(UINT64_MAX - 2, 7, 7).value, UINT64_MAX - 2);
	assert_int_equal(counted(UINT64_MAX - 2, 7, 3).value, UINT64_MAX);
}

TEST(sleeping_is_zero_and_starving_is_unknown)
{
	assert_int_equal(counted(0, 0, 0).status, PTOP_IDLE);
	assert_int_equal(counted(0, 100, 100).status, PTOP_EXACT);
	assert_int_equal(counted(0, 100, 0).status, PTOP_NOT_COUNTED);
	assert_int_equal(unknown(PTOP_EXACT, 5).status, PTOP_UNMONITORED);
}

TEST(a_number_and_a_gap_are_partial)
{
	struct count total = sum(counted(30, 100, 100), unknown(PTOP_UNMONITORED, 300));

	assert_int_equal(total.status, PTOP_PARTIAL);
	assert_int_equal(total.value, 30);
	assert_near(count_coverage(&total), 0.25, 0);
	assert_int_equal(sum(counted(0, 9, 0), counted(1, 9, 9)).status, PTOP_PARTIAL);
}

TEST(sleep_and_a_gap_are_unknown)
{
	assert_int_equal(sum(counted(0, 0, 0), unknown(PTOP_DENIED, 5)).status, PTOP_DENIED);
}

TEST(a_target_that_an_event_does_not_apply_to_leaves_no_gap)
{
	assert_int_equal(sum(unknown(PTOP_NOT_SUPPORTED, 0), counted(4, 9, 9)).status, PTOP_EXACT);
}

TEST(scaling_matches_wide_arithmetic)
{
	uint64_t seed = 1;

	for (int i = 0; i < 100000; i++) {
		uint64_t enabled = 1 + random_below(&seed, UINT64_C(1) << 42);
		uint64_t running = enabled - random_below(&seed, enabled - enabled / 1000);
		uint64_t raw = random_below(&seed, UINT64_C(1) << 48);
		uint64_t truth = (uint64_t)((__uint128_t)raw * enabled / running);
		struct count count = counted(raw, enabled, running);

		assert_in_range(count.value, truth ? truth - 1 : 0, truth + 1);
		assert_true(count.value >= raw);
	}
}

static struct count random_count(uint64_t *seed)
{
	uint64_t time = random_below(seed, 3) * 50;

	if (!random_below(seed, 3))
		return unknown(random_below(seed, 2) ? PTOP_DENIED : PTOP_UNMONITORED, time);
	uint64_t running = random_below(seed, 3) * time / 2;

	return counted(running ? random_below(seed, 1000) : 0, time, running);
}

TEST(sums_do_not_depend_on_order)
{
	uint64_t seed = 2;

	for (int i = 0; i < 20000; i++) {
		struct count a = random_count(&seed), b = random_count(&seed),
			     c = random_count(&seed);
		struct count left = sum(sum(a, b), c), right = sum(c, sum(b, a)),
			     other = sum(b, sum(a, c));

		assert_int_equal(left.status, right.status);
		assert_int_equal(left.status, other.status);
		assert_int_equal(left.value, a.value + b.value + c.value);
		if (left.status <= PTOP_EXACT)
			assert_near(count_coverage(&left), 1, 0);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(half_the_time_doubles_without_overflow),
		cmocka_unit_test(whole_counts_keep_all_64_bits),
		cmocka_unit_test(sleeping_is_zero_and_starving_is_unknown),
		cmocka_unit_test(a_number_and_a_gap_are_partial),
		cmocka_unit_test(sleep_and_a_gap_are_unknown),
		cmocka_unit_test(a_target_that_an_event_does_not_apply_to_leaves_no_gap),
		cmocka_unit_test(scaling_matches_wide_arithmetic),
		cmocka_unit_test(sums_do_not_depend_on_order),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
