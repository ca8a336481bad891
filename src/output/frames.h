/* Prints a frame as a table, as CSV or as JSON. */
#pragma once

#include <stdio.h>

#include "view/listing.h"

enum frame_format {
	FORMAT_TABLE,
	FORMAT_CSV,
	FORMAT_JSON,
};

struct printing {
	FILE *out;
	const struct frame *frame;
	const struct listing *listing;
	const struct view_options *view;
	bool first;
	const char *notice; /* why counters are missing; may be empty */
};

void print_table(const struct printing *printing);
void print_csv(const struct printing *printing);
void print_json(const struct printing *printing);
