/* Where printed frames go, live or replayed. */
#pragma once

#include "cli/options.h"

struct printer {
	FILE *out;
	const char *name;
	enum frame_format format;
	bool printed;
	VEC(char *) csv_columns; /* the header's, which a later plan cannot change */
	int cause;               /* the errno of a failed write */
};

/* Leaves an old file as it is until printer_begin. It may not be the recording at `other_fd`. */
bool printer_open(struct printer *printer, const struct options *options, int other_fd,
		  struct error *error);
void printer_begin(struct printer *printer);

/* False once a write has failed. */
bool printer_print(struct printer *printer, const struct frame *frame,
		   const struct view_options *view, const char *notice);

/* Gives the status to exit with. */
int printer_close(struct printer *printer, int status);

/* For the screen to leave behind. */
void print_table_frame(const struct frame *frame, const struct view_options *view,
		       const char *notice);
