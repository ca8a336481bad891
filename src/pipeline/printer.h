/* The sink that prints frames as a table, CSV or JSON. Totals are printed once, at the end. */
#pragma once

#include "pipeline/options.h"
#include "pipeline/pipeline.h"

struct printer {
	struct sink sink;
	const struct view_options *view;
	FILE *out;
	const char *name;
	enum frame_format format;
	bool printed;
	VEC(char *) csv_columns; /* the header's, which a later plan cannot change */
	int cause;               /* the errno of a failed write */
	bool may_lose_reader;    /* the loop then goes on, for the sake of another sink */
};

/* Leaves an old file as it is until printer_begin. It may not be the recording at `other_fd`. */
bool printer_open(struct printer *printer, struct options *options, int other_fd,
		  struct error *error);
void printer_begin(struct printer *printer);

/* Gives the status to exit with. */
int printer_close(struct printer *printer, int status);

/* Prints the table that stays in the terminal after the screen has closed. */
void print_table_frame(const struct frame *frame, const struct view_options *view,
		       const char *notice);
