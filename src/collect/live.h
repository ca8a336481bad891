/* The source that counts this machine, now. */
#pragma once

#include "collect/task_engine.h"

/* Starts counting. The targets, the wants and the plan must outlive their use by it. */
struct source *live_new(const struct targets *targets, const struct source_wants *wants,
			const struct plan *plan, struct error *error);

/* Whether the kernel lets this process count whole CPUs. */
bool live_can_count_cpus(void);

/* Whether all the counters behind any column with a hardware event can be opened. */
bool live_has_hardware_column(const struct plan *plan, enum scope scope);
