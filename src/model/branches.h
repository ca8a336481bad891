/* Sums of a process and all its descendants, for the closed branches of a tree. */
#pragma once

#include "model/frame.h"

struct branch;

struct branches {
	struct branch *table;
};

/* Works out the sums of those of the keys that are processes of this frame. */
void branches_sum(struct branches *branches, const struct frame *frame, const row_key *keys,
		  size_t count);

/* Returns the row that stands for a process and its descendants, or else `row` itself. */
const struct row *branches_row(const struct branches *branches, const struct row *row);
void branches_clear(struct branches *branches);
