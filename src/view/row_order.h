/* Sorts rows by a column, into the lines of a list. */
#pragma once

#include "model/frame.h"

struct line {
	const struct row *row;
	int depth;
	uint64_t continuing; /* bit d: the branch at depth d + 1 has more lines below */
	bool collapsed;
};

typedef VEC(struct line) line_list;
typedef VEC(struct sortable) sortable_list;

struct row_order {
	const struct frame *frame;
	struct ref column;
	bool descending;
	/* Tasks that were never seen to run mostly come in order, so they are sorted apart. */
	sortable_list sleepers, others;
};

void row_order_add(struct row_order *order, const struct row *row);

/* Replaces the lines with the rows that were added, and frees the order's memory. */
void row_order_finish(struct row_order *order, line_list *lines);
