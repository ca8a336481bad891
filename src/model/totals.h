/* What processes have done over the whole run, by name and by the names of their ancestors. */
#pragma once

#include "model/rollup.h"

struct totals {
	struct rollup by_name, by_lineage;
	uint64_t elapsed_ns;
};

/* Adds the frame's processes, and work that has none. `tasks` is the model's table. */
void totals_add(struct totals *totals, const struct frame *frame, struct task *tasks);
void totals_clear(struct totals *totals, struct task *tasks);
