/* The lines of source and the inlined functions in an ELF file's DWARF. One thread may use it. */
#pragma once

#include <stdint.h>

#include "profile/code_file.h"
#include "util/vec.h"

/* A function, and the line that it is at. The texts last as long as their debug_info. */
struct source_place {
	const char *name; /* mangled; NULL for the function that holds the machine code */
	const char *file, *function_file; /* or NULL */
	unsigned line, function_line;     /* or 0 */
};

typedef VEC(struct source_place) source_places;

struct debug_info;

/* If it gives NULL, it sets `*why` to a note on how to get the information, to be freed. */
struct debug_info *debug_info_open(const struct code_file *file, char **why);

/* Accepts NULL. */
void debug_info_close(struct debug_info *info);

/*
 * Sets `places` to the inlined functions at that offset in the file, innermost first, and then the
 * function that holds them. It is left empty if nothing is known.
 */
void debug_info_find(struct debug_info *info, uint64_t offset, source_places *places);
