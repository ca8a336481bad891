#include "unit.h"

#include "doctor/check.h"

static const struct expectation million = { BASIS_WORK, 1e6, false };

static struct check check_one(enum quantity quantity, double number, enum ptop_status status)
{
	struct value got = { number, status == PTOP_EXACT ? 1 : 0.5, status };

	return check_values(quantity, million, &got, 1);
}

TEST(an_exact_count_may_be_off_by_interrupts_only)
{
	struct check low = check_one(QUANTITY_INSTRUCTIONS, 0.98e6, PTOP_EXACT);

	assert_int_equal(check_one(QUANTITY_INSTRUCTIONS, 1.002e6, PTOP_EXACT).outcome,
			 OUTCOME_AGREES);
	assert_int_equal(check_one(QUANTITY_INSTRUCTIONS, 1.02e6, PTOP_EXACT).outcome,
			 OUTCOME_DIFFERS);
	assert_int_equal(low.outcome, OUTCOME_DIFFERS);
	assert_false(check_may_be_noise(&low));
}

TEST(an_estimate_may_be_noisy_but_not_unscaled)
{
	struct check unscaled = check_one(QUANTITY_INSTRUCTIONS, 0.5e6, PTOP_SCALED);

	assert_int_equal(check_one(QUANTITY_INSTRUCTIONS, 1.05e6, PTOP_SCALED).outcome,
			 OUTCOME_AGREES);
	assert_int_equal(unscaled.outcome, OUTCOME_DIFFERS);
	assert_true(check_may_be_noise(&unscaled));
}

TEST(one_wrong_copy_fails_them_all)
{
	struct value copies[] = { { 1e6, 0.5, PTOP_SCALED },
				  { 1.2e6, 0.5, PTOP_SCALED },
				  { 0.99e6, 0.5, PTOP_SCALED } };
	struct check check = check_values(QUANTITY_BRANCHES, million, copies, 3);

	assert_int_equal(check.outcome, OUTCOME_DIFFERS);
	assert_near(check.got.number, 1.2e6, 0);
	copies[1] = value_unknown(PTOP_NOT_COUNTED);
	assert_int_equal(check_values(QUANTITY_BRANCHES, million, copies, 3).outcome,
			 OUTCOME_DIFFERS);
}

TEST(no_number_never_agrees)
{
	struct value zero = { 0, 1, PTOP_EXACT };
	struct expectation none = { BASIS_PERF, 0, false };

	assert_int_equal(check_one(QUANTITY_CYCLES, 1e6, PTOP_UNRELIABLE).outcome, OUTCOME_DIFFERS);
	assert_int_equal(check_one(QUANTITY_CYCLES, 1e6, PTOP_NOT_SUPPORTED).outcome,
			 OUTCOME_UNCHECKED);
	assert_int_equal(check_values(QUANTITY_CYCLES, none, &zero, 1).outcome, OUTCOME_DIFFERS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_exact_count_may_be_off_by_interrupts_only),
		cmocka_unit_test(an_estimate_may_be_noisy_but_not_unscaled),
		cmocka_unit_test(one_wrong_copy_fails_them_all),
		cmocka_unit_test(no_number_never_agrees),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
