/* Reads the small text files and directories of /proc and /sys. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "util/alloc.h"

/* Reads once, and ends the buffer with a NUL. Returns the length or a negative errno. */
ssize_t file_read_at(int directory, const char *path, char *buffer, size_t size);

/*
 * These take the path as a printf format. Text loses trailing white space; on failure it is empty.
 */
bool file_read_text(char *buffer, size_t size, const char *format, ...) PRINTF_LIKE(3, 4);
bool file_read_long(long *number, const char *format, ...) PRINTF_LIKE(2, 3);
bool file_exists(const char *format, ...) PRINTF_LIKE(1, 2);

/* Visits the names in a directory in sorted order, except hidden ones. */
typedef void name_visitor(const char *name, void *context);
bool directory_each(name_visitor *visit, void *context, const char *format, ...) PRINTF_LIKE(3, 4);

/* Finds a key in lines of "key: value". Returns the start of its value, or NULL. */
const char *find_key(const char *text, const char *key);
