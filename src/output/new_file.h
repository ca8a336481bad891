/* Saves something from the screen under a new name in the current folder. */
#pragma once

#include <stdio.h>

#include "util/error.h"

struct new_file {
	const char *stem, *extension; /* The date and the time go between them. */
	const char *what;             /* in words, for an error */
	void (*write)(FILE *file, const void *context);
	const void *context;
};

/* Returns the file's path, which the caller frees, or NULL. No file is ever overwritten. */
char *new_file_save(const struct new_file *new_file, struct error *error);
