/* What processes have done over the whole run, by name and by the names of their ancestors. */
#pragma once

#include "model/process_totals.h"

struct totals_table {
	struct rollup rollup;
	size_t kept;      /* how many rows were left when room was last made */
	uint8_t *dropped; /* a bit for each id that lost its row; some ids share a bit */
};

struct totals {
	struct totals_table by_name, by_lineage;
	struct process_totals by_process;
	uint64_t elapsed_ns;
	bool listed; /* they are on show, so even the sleepers' sums must be current */
};

/* Must precede each change in a task's description, and its first one. */
void totals_put_aside(const struct totals *totals, struct task *task);

/* Adds the frame's processes, and work that has none. `tasks` is the model's table. */
void totals_add(struct totals *totals, const struct frame *frame, struct task *tasks);
void totals_clear(struct totals *totals, struct task *tasks);
