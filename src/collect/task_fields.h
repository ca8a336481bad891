/* Each task's nice value and its CPU time since it began, for either engine. */
#pragma once

#include "collect/engine.h"

/* What was wanted at the last call. When more is, the tasks that sleep have to be read too. */
struct task_fields {
	unsigned fields;
	bool all_threads;
	uint64_t inspected;
};

/*
 * Fills the wanted fields in the tick's descriptions. It also describes again the known tasks that
 * lack such a field, and the visible ones whose nice value has changed.
 */
void task_fields_fill(struct task_fields *last, const struct collector_wants *wants,
		      struct tick *tick);
