/* A row's time, divided by what its threads were doing, and the bar that shows it. */
#pragma once

#include "model/frame.h"

/* In the order of the bar. No part includes another. */
enum budget_part {
	PART_RUNNING, /* but not in the kernel, as far as is known */
	PART_KERNEL,
	PART_CPU_WAIT,
	PART_THROTTLED,
	PART_STORAGE,
	PART_LOCK,
	PART_FUTEX, /* a wait on a futex that is not known to be contention */
	PART_SLEEP,
	PART_UNKNOWN,
	BUDGET_PARTS,
};

/* The mean number of threads in each part. */
struct budget {
	float threads[BUDGET_PARTS];
};

struct budget_legend {
	const char *unicode, *ascii; /* each is one cell wide */
	const char *brief, *full;
};

extern const struct budget_legend budget_legend[BUDGET_PARTS];

struct budget budget_of(const struct frame *frame, const struct row *row);

/* Threads that ran, or that something kept from running. The bar sorts by this. */
float budget_busy(const struct budget *budget);

/* Divides the cells among the parts. They add up to `cells`, unless the budget is empty. */
void budget_divide(const struct budget *budget, int cells, int counts[BUDGET_PARTS]);

/* Writes the bar in ASCII. `text` has room for `cells` and a NUL. */
void budget_write_bar(char *text, const struct budget *budget, int cells);

static inline bool column_is_budget(struct ref column)
{
	return ref_equal(column, field_ref(FIELD_BUDGET));
}
