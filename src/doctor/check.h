/* Compares what a trial counted with what it should have. These are pure functions. */
#pragma once

#include "doctor/trial.h"

enum basis {
	BASIS_WORK,  /* the number follows from the work itself */
	BASIS_ALONE, /* an earlier count on the same core type, with no multiplexing asked for */
	BASIS_PERF,
};

enum outcome {
	OUTCOME_AGREES,
	OUTCOME_DIFFERS,
	OUTCOME_UNCHECKED,
};

struct expectation {
	enum basis basis;
	double number;
	bool estimated; /* it comes from a count that was multiplexed */
};

struct check {
	enum quantity quantity;
	struct expectation expected;
	struct value got; /* of several copies, the furthest from what is expected */
	double tolerance; /* as a share of what is expected */
	enum outcome outcome;
};

struct check check_values(enum quantity quantity, struct expectation expected,
			  const struct value *values, unsigned copies);

/* Whether chance, such as a busy neighbour, could explain that it differs. */
bool check_may_be_noise(const struct check *check);

const char *basis_name(enum basis basis);
const char *outcome_name(enum outcome outcome);
