/* Reads and replaces whole regular files. */
#pragma once

#include "util/error.h"

/*
 * Gives the bytes with a NUL after them, or else NULL with errno set. The error is a clause about
 * the file, as "it is larger than 32 MB".
 */
char *whole_file_read(const char *path, size_t limit, size_t *size, struct error *error);

/* Makes the file's folders too. A reader finds the old bytes or the new ones, and never a part. */
bool whole_file_replace(const char *path, const char *bytes, size_t size, struct error *error);
