/* Each row's recent figures, kept as "before", and how far later frames differ from them. */
#pragma once

#include "view/cell.h"
#include "view/recent.h"

struct baseline_row;

/* A zeroed one is not set. It knows columns by name, so it outlasts a change of screen. */
struct baseline {
	unsigned frames; /* that it was taken from; 0 while it is not set */
	uint64_t time_ns;
	VEC(char *) columns[SCOPE_COUNT];
	struct baseline_row *by_key, *by_name;
};

/* `frame` must be the last that was added to `recent`. */
void baseline_take(struct baseline *baseline, const struct recent *recent,
		   const struct frame *frame);
void baseline_clear(struct baseline *baseline);

enum departure {
	DEPARTURE_NONE, /* There is nothing to compare, and the cell is left as it was. */
	DEPARTURE_USUAL,
	DEPARTURE_BETTER,
	DEPARTURE_WORSE,
};

/* Replaces a cell's number by its change. `baseline` may be NULL. */
enum departure baseline_compare(const struct baseline *baseline, const struct frame *frame,
				const struct row *row, struct ref column, int width,
				struct cell *cell);
