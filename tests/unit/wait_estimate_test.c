/* How the task engine shares out a thread's blocked time among the causes that it has seen. */
#include "collect/quotas.h"
#include "collect/task/wait_estimate.h"
#include "unit.h"
#include "util/clock.h"

#define INTERVAL (500 * NS_PER_MS)
#define BLOCKED (400 * NS_PER_MS)

/* The looks at both ends of the interval find the thread running, and so tell nothing. */
static struct waits look(struct wait_estimate *estimate, enum wait_kind kind, int times)
{
	while (times--)
		wait_estimate_note(estimate, kind);
	return wait_estimate_close(estimate, &(struct wait_evidence){ .lived_ns = INTERVAL,
								      .interval_ns = INTERVAL,
								      .cpu_ns = INTERVAL - BLOCKED,
								      .kind = WAIT_CPU,
								      .sleeps = UINT64_MAX });
}

static struct wait_estimate settled_on(enum wait_kind kind)
{
	struct wait_estimate estimate = { .kind = WAIT_NONE };

	assert_int_equal(look(&estimate, kind, 100).ns[kind], BLOCKED);
	assert_true(wait_estimate_is_settled(&estimate, true));
	return estimate;
}

TEST(one_odd_look_does_not_claim_a_frame)
{
	struct wait_estimate estimate = settled_on(WAIT_CONTENDED);
	struct waits waits = look(&estimate, WAIT_SLEEP, 1);

	assert_int_equal(waits.ns[WAIT_SLEEP], BLOCKED / 8);
	assert_int_equal(waits.ns[WAIT_CONTENDED], BLOCKED / 8 * 7);
	assert_false(wait_estimate_is_settled(&estimate, true));
	assert_int_equal(look(&estimate, WAIT_SLEEP, 1).ns[WAIT_SLEEP], BLOCKED);
}

TEST(two_looks_at_a_new_cause_are_believed)
{
	struct wait_estimate estimate = settled_on(WAIT_SLEEP);

	assert_int_equal(look(&estimate, WAIT_IO, 2).ns[WAIT_IO], BLOCKED);
}

/* A busy loop under a quota of 5 ms in each 100 ms. */
static double share_held(uint64_t periods, uint64_t elapsed_ms)
{
	struct cgroup_quota before = { .quota_ns = 5000000, .period_ns = 100000000 }, now = before;

	now.periods = now.throttled_periods = periods;
	now.throttled_ns = periods * 95000000;
	return (double)quota_held_between(&before, &now, elapsed_ms * 1000000, &(double){ 0 }) /
	       1e6 / (double)elapsed_ms;
}

TEST(throttling_does_not_depend_on_where_a_frame_cuts_the_periods)
{
	for (uint64_t periods = 4; periods <= 6; periods++)
		assert_near(share_held(periods, 500), 0.95, 1e-6);
	assert_near(share_held(4, 450), 0.95, 1e-6);
	assert_near(share_held(5, 1000), 0.475, 1e-6); /* It had work for half of the frame. */
}

/* With 2.5 ms in each 50 ms, the sum is a period late in every second frame of ten periods. */
TEST(only_the_first_late_sum_makes_a_dip_in_throttling)
{
	struct cgroup_quota now = { .quota_ns = 2500000, .period_ns = 50000000 };
	double surplus_ns = 0;

	for (uint64_t frame = 1; frame <= 10; frame++) {
		struct cgroup_quota before = now;

		now.periods = now.throttled_periods = 10 * frame;
		now.throttled_ns = (now.periods - frame % 2) * 47500000;
		assert_near(quota_held_between(&before, &now, 500000000, &surplus_ns),
			    frame == 1 ? 427.5e6 : 475e6, 5e6);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_the_first_late_sum_makes_a_dip_in_throttling),
		cmocka_unit_test(throttling_does_not_depend_on_where_a_frame_cuts_the_periods),
		cmocka_unit_test(one_odd_look_does_not_claim_a_frame),
		cmocka_unit_test(two_looks_at_a_new_cause_are_believed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
