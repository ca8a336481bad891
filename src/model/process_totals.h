/* What single processes have added to the totals, so that a total can be opened. */
#pragma once

#include "model/rollup.h"

struct process_total;

struct process_totals {
	struct process_total *table;
	size_t kept;    /* how many were left when room was last made */
	bool keeps_all; /* Until totals are first shown, only a few busy processes are kept. */
};

/*
 * Adds a process's figures for one frame, and returns its sum, or NULL if none is kept. The process
 * must have its place in the totals. One that takes another name starts another sum.
 */
struct figures *process_totals_add(struct process_totals *totals, const struct plan *plan,
				   struct task *process, const struct figures *figures);

/* Drops the least busy processes if there are too many. `tasks` is the model's table. */
void process_totals_make_room(struct process_totals *totals, struct task *tasks);
void process_totals_clear(struct process_totals *totals);

/*
 * Appends a ROW_TOTAL with a task for each process that is kept of `total`, or of all totals if
 * that is NULL. The rows last until the next frame.
 */
void process_totals_list(const struct frame *frame, const struct rollup_node *total,
			 row_list *rows);
