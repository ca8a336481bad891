/* One run of known work, counted as the monitor counts: from a plan, through ticks, to a frame. */
#pragma once

#include "collect/collector.h"
#include "doctor/worker.h"
#include "model/value.h"

enum quantity {
	QUANTITY_CYCLES,
	QUANTITY_INSTRUCTIONS,
	QUANTITY_BRANCHES,
	QUANTITY_BRANCH_MISSES,
	QUANTITY_FAULTS,
	QUANTITY_CPU_TIME,
	QUANTITY_COUNT
};

#define QUANTITY_BIT(quantity) (1U << (quantity))
#define HARDWARE_QUANTITIES (QUANTITY_BIT(QUANTITY_FAULTS) - 1)
#define MOST_COPIES 15 /* of four events; the switch engine reads at most 64 */

/* All but the last are the names of events, for ptop and for perf. */
const char *quantity_name(enum quantity quantity);

struct trial {
	enum engine_kind engine;
	unsigned quantities;
	unsigned copies; /* of each hardware group, so that they can be made to take turns */
	struct work_order order;
};

struct trial_result {
	struct work_done done;
	struct value values[QUANTITY_COUNT][MOST_COPIES];
};

/* Events are counted in user mode only, since the kernel's share of the work is not known. */
bool trial_run(const struct trial *trial, struct worker *worker, struct trial_result *result,
	       struct error *error);

/*
 * The trial must be on one CPU, with one copy. The error never quotes perf, whose messages may
 * name paths and users.
 */
bool perf_trial_run(const struct trial *trial, struct worker *worker, struct trial_result *result,
		    struct error *error);
