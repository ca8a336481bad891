/* Messages on standard error, and the exit statuses that go with them. */
#pragma once

#include <stdio.h>
#include <stdlib.h>

#include "util/error.h"

#define EXIT_USAGE 2

/* Prints the error, which may quote untrusted text, and gives `status`. */
int report(const struct error *error, int status);

/* Flushes, and gives the status to exit with: a closed pipe is no failure, but a full disk is. */
int finish_output(FILE *out, const char *name, int status);

/* The terminal's size, for wrapping prose. With no terminal, lines stay whole for grep. */
int output_width(void);
int output_height(void);
