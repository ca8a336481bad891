/* The source that counts this machine, now. */
#pragma once

#include "collect/task_engine.h"

/* Starts counting. The targets, the wants and the plan must outlive their use by it. */
struct source *live_new(const struct targets *targets, const struct source_wants *wants,
			const struct plan *plan, struct error *error);

/* Whether all the counters behind any column with a hardware event count. Needs the PMU free. */
bool live_has_hardware_column(const struct plan *plan, enum scope scope);
