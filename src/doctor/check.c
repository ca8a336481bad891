#include "doctor/check.h"

#include <math.h>

/*
 * An estimate assumes that the work runs at an even speed. Frequency changes and stolen time break
 * that.
 */
#define ESTIMATE_TOLERANCE 0.10

static const double tolerances[QUANTITY_COUNT] = {
	/* The core's other thread competes for the multiplier. */
	[QUANTITY_CYCLES] = 0.20,
	/* The code around the loop adds a few, and so does each interrupt on some CPUs. */
	[QUANTITY_INSTRUCTIONS] = 0.01,
	[QUANTITY_BRANCHES] = 0.01,
	/* The coin tosses differ from run to run, and the predictor is shared. */
	[QUANTITY_BRANCH_MISSES] = 0.10,
	/* The kernel may move or reclaim a few of the child's other pages. */
	[QUANTITY_FAULTS] = 0.02,
	/* The switch engine charges interrupts and stolen time, and a task's clock may not. */
	[QUANTITY_CPU_TIME] = 0.10,
};

static struct check check_value(enum quantity quantity, struct expectation expected,
				struct value got)
{
	struct check check = { quantity, expected, got, tolerances[quantity], OUTCOME_DIFFERS };

	if (expected.estimated || got.status == PTOP_SCALED ||
	    (got.status == PTOP_PARTIAL && got.coverage < 1 - check.tolerance))
		check.tolerance += ESTIMATE_TOLERANCE;
	/* One core type may lack an event that another has. */
	if (got.status == PTOP_NOT_SUPPORTED)
		check.outcome = OUTCOME_UNCHECKED;
	else if (value_known(got) && got.number > 0 &&
		 fabs(got.number - expected.number) <= check.tolerance * expected.number)
		check.outcome = OUTCOME_AGREES;
	return check;
}

static double distance(const struct check *check)
{
	return value_known(check->got)
		       ? fabs(check->got.number - check->expected.number) / check->tolerance
		       : HUGE_VAL;
}

struct check check_values(enum quantity quantity, struct expectation expected,
			  const struct value *values, unsigned copies)
{
	struct check worst = check_value(quantity, expected, values[0]);

	for (unsigned i = 1; i < copies; i++) {
		struct check check = check_value(quantity, expected, values[i]);

		if (distance(&check) > distance(&worst))
			worst = check;
	}
	return worst;
}

bool check_may_be_noise(const struct check *check)
{
	bool repeatable = check->quantity == QUANTITY_INSTRUCTIONS ||
			  check->quantity == QUANTITY_BRANCHES ||
			  check->quantity == QUANTITY_FAULTS;

	if (check->outcome != OUTCOME_DIFFERS || check->got.status > PTOP_NOT_COUNTED)
		return false;
	return !repeatable || check->expected.estimated || check->got.status != PTOP_EXACT;
}

const char *basis_name(enum basis basis)
{
	static const char *const names[] = { "work", "alone", "perf" };

	return names[basis];
}

const char *outcome_name(enum outcome outcome)
{
	static const char *const names[] = { "agrees", "differs", "unchecked" };

	return names[outcome];
}
