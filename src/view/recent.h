/* Every column of every row that ran in the last few frames. A baseline is taken from these. */
#pragma once

#include "model/statistics.h"
#include "view/datum.h"

#define RECENT_FRAMES 10

struct recent_row;

/* A zeroed one is empty. */
struct recent {
	unsigned frames; /* that it holds */
	refs columns[SCOPE_COUNT];
	struct recent_row *rows;
};

/* Unless threads are on show, a thread is kept only once it is busy enough to be highlighted. */
void recent_add(struct recent *recent, const struct frame *frame, bool new_plan,
		bool shows_threads);
void recent_done(struct recent *recent);

/* Fills one for each of the scope's columns. `frame` must be the last that was added. */
void recent_moments(const struct recent *recent, const struct frame *frame, const struct row *row,
		    struct sample_moments *moments);

/*
 * A cell's number in a form that does not depend on the interval, so a count becomes a rate. It is
 * NaN if the number is unknown or only a lower bound, or if the row is a total, which only grows.
 */
double comparable_number(const struct frame *frame, const struct row *row, struct ref column);
