/* Symbols that come as lines of text. A line that makes no sense is passed over. */
#pragma once

#include <stdio.h>

#include "profile/symtab.h"

/* A JIT's perf-PID.map: start, size and name. A later line replaces those that it overlaps. */
void jit_map_read(FILE *file, struct symtab *table);

/* /proc/kallsyms. It leaves the table empty if the addresses are hidden. */
void kallsyms_read(FILE *file, struct symtab *table);

/* The address of the kernel's _stext, or 0. */
uint64_t kallsyms_text_start(void);
