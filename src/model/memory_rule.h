/* A comparison of `rss` has no formula. Its one operand is that field of a process. */
#pragma once

#include "model/plan.h"

static inline bool condition_reads_memory(const struct plan_condition *condition)
{
	return refs_hold(&condition->value.operands[SCOPE_TASK], field_ref(FIELD_RSS));
}

static inline bool rule_reads_memory(const struct plan_rule *rule)
{
	vec_each(condition, &rule->conditions)
		if (condition_reads_memory(condition))
			return true;
	return false;
}

static inline bool plan_judges_memory(const struct plan *plan)
{
	vec_each(rule, &plan->rules)
		if (rule_reads_memory(rule))
			return true;
	return false;
}
