/*
 * The counts behind the columns of every row that ran in the last few frames. The columns
 * themselves are worked out only when a baseline is taken from them.
 */
#pragma once

#include "model/statistics.h"
#include "view/datum.h"

#define RECENT_FRAMES 10

struct recent_row;

/* A zeroed one is empty. */
struct recent {
	unsigned frames; /* that it holds */
	refs columns[SCOPE_COUNT];
	VEC(size_t) measures[SCOPE_COUNT]; /* those that the columns need */
	struct recent_row *rows;
};

void recent_add(struct recent *recent, const struct frame *frame, bool new_plan);
void recent_done(struct recent *recent);

/* Fills one for each of the scope's columns. `frame` must be the last that was added. */
void recent_moments(const struct recent *recent, const struct frame *frame, const struct row *row,
		    struct sample_moments *moments);

/*
 * A cell's number in a form that does not depend on the interval, so a count becomes a rate. It is
 * NaN if the number is unknown or only a lower bound, or if the row is a total, which only grows.
 */
double comparable_number(const struct frame *frame, const struct row *row, struct ref column);
