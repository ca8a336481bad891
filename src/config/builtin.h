/* The files of config/, compiled in by scripts/embed. */
#pragma once

#include <stddef.h>

struct builtin_file {
	const char *name;
	const char *text;
};

/* The first file is ptop.ini. */
extern const struct builtin_file builtin_files[];
extern const size_t builtin_file_count;
