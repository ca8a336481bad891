/* Judges a plan's rules on each frame, and remembers for which rows each has held. */
#pragma once

#include "model/frame.h"

struct rule_state;

/* It is empty when zeroed, and outlasts plans: a rule is known by its name and its condition. */
struct rule_states {
	VEC(struct rule_state) rules;
};

/*
 * Adds the frame's firings to `fired`, in place of any recorded ones of rules with the same names.
 * `delay_ns` is the usual length of an interval.
 */
void rules_judge(struct rule_states *states, const struct frame *frame, uint64_t delay_ns,
		 struct fired *fired);

/* Forgets everything, and leaves the states ready for use. */
void rule_states_clear(struct rule_states *states);
