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

/* It holds all that a comparison usually needs, so that sorting does not visit the rows. */
struct sortable {
	const struct row *row;
	enum {
		RANK_KNOWN,
		RANK_UNKNOWN,
		RANK_IDLE,
		RANK_UNKNOWN_IDLE
	} rank;
	bool descending;
	const char *text;
	uint64_t whole;
	double number;
	/* Both are 0 unless it is a task. The place is its tid, with kernel threads last. */
	uint64_t last_ran, place;
};

struct row_order {
	const struct frame *frame;
	struct ref column;
	bool descending;
	/* Tasks that were never seen to run mostly come in order, and those need no sorting. */
	const struct row **sleepers;
	size_t sleeper_count;
	struct sortable last_sleeper;
	VEC(struct sortable) others;
};

/* At most `most_rows` may be added. */
void row_order_start(struct row_order *order, size_t most_rows);
void row_order_add(struct row_order *order, const struct row *row);

/* Replaces the lines with the rows that were added, and frees the order's memory. */
void row_order_finish(struct row_order *order, line_list *lines);
