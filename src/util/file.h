/* The small text files and directories of /proc and /sys. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "util/alloc.h"

/* One read into a terminated buffer. Gives the length or a negative errno. */
ssize_t file_read_at(int directory, const char *path, char *buffer, size_t size);

/* Reads the file at a formatted path, without trailing white space. Empty on failure. */
bool file_read_text(char *buffer, size_t size, const char *format, ...) PRINTF_LIKE(3, 4);
bool file_read_long(long *number, const char *format, ...) PRINTF_LIKE(2, 3);
bool file_exists(const char *format, ...) PRINTF_LIKE(1, 2);

/* Visits the names in a directory in sorted order, except hidden ones. */
typedef void name_visitor(const char *name, void *context);
bool directory_each(name_visitor *visit, void *context, const char *format, ...) PRINTF_LIKE(3, 4);

/* In lines of "key: value", the start of that key's value, or NULL. */
const char *find_key(const char *text, const char *key);
