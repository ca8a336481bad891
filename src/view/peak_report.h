/* What `ptop replay --peaks` prints: the moments that stand out, and what ran in each. */
#pragma once

#include "view/time_series.h"

#define MAX_PEAK_COMMANDS 5

struct peak_line {
	uint64_t first, last;          /* the numbers of its frames */
	uint64_t time_ns, duration_ns; /* the time is its first frame's */
	uint64_t highest_ns;           /* the time of the frame that has `value` */
	struct value value;
	size_t command_count;
	char commands[MAX_PEAK_COMMANDS][TASK_NAME_SIZE]; /* the largest share first */
	const struct series_firing *firings;
	size_t firing_count;
};

struct peak_report {
	char *metric, *title;
	int decimals;
	bool is_bytes;
	uint64_t first_ns, last_ns; /* the span that was searched */
	VEC(struct peak_line) lines;
};

struct name_share;

/* Adds up what each name had of a column, over some frames. A zeroed one is empty. */
struct name_shares {
	struct name_share *names;
	double of_rows, of_totals;
};

/* `total` is the column's value for all of the frame. */
void name_shares_add(struct name_shares *shares, const struct frame *frame, struct ref column,
		     struct value total);

/* Gives the line the names that had the most, and empties the shares. */
void name_shares_take(struct name_shares *shares, struct peak_line *line);
