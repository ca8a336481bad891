/* The recent history of the header's figures, and of each process and CPU that ran. */
#pragma once

#include "view/datum.h"

#define TREND_LENGTH 120
#define MAX_TREND_COLUMNS 6

/* Oldest first once read through series_at. An unknown is NaN. */
struct series {
	float points[TREND_LENGTH];
	unsigned count; /* ever added */
};

struct row_trend;

struct trends {
	struct series load;
	struct series headlines[HEADLINE_COUNT];
	refs columns[SCOPE_COUNT]; /* those that have a series */
	struct row_trend *rows;
};

/* Forgets the rows' histories, which belong to the old plan's columns. */
void trends_set_plan(struct trends *trends, const struct plan *plan);
void trends_add(struct trends *trends, const struct frame *frame, row_key inspected);
void trends_done(struct trends *trends);

/* One series for each of the scope's `columns`, or NULL. */
const struct series *trends_of(const struct trends *trends, row_key key);

/* The point that is `age` frames old; NaN if it is unknown or beyond the history. */
float series_at(const struct series *series, unsigned age);
float series_peak(const struct series *series, unsigned points);
