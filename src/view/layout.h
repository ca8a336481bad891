/* Where each column goes on a line of a given width. */
#pragma once

#include "view/listing.h"

struct slot_layout {
	struct ref column;
	int x;
	int width;  /* of the number or text */
	int suffix; /* cells after it, for an alert's mark and the title's mode */
	enum event_mode mode;
};

struct layout {
	VEC(struct slot_layout) slots;
	int name_width;      /* The caller may ask for this much room for the command. */
	size_t hidden_after; /* columns that did not fit */
};

/* Fits a terminal. It leaves out `skip` columns after the first, and keeps the command visible. */
void layout_fit(struct layout *layout, const struct frame *frame, const struct listing *listing,
		enum scope scope, int width, size_t skip);

/* Lays out every column for printing, each as wide as its widest cell. */
void layout_whole(struct layout *layout, const struct frame *frame, const struct listing *listing,
		  enum scope scope);
