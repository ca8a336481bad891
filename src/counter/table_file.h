/*
 * The file that holds one CPU model's imported tables. It is lines of fields with tabs between
 * them, which take far less time to read than the JSON that they came from. docs/tables.md
 * describes it.
 */
#pragma once

#include <stdio.h>

#include "counter/tables.h"

#define TABLE_FILE_MAX_BYTES (32U << 20)
#define TABLE_MAX_EVENTS 65536U
#define TABLE_MAX_METRICS 4096U

typedef VEC(char *) table_folders;

/* Lists the folders in which files are looked for, in order. An import goes into the first. */
void table_folders_find(table_folders *folders);
void table_folders_done(table_folders *folders);

char *table_file_path(const char *folder, const char *cpu_id);

/* Gives the text of a file with the tables' records, in which an empty PMU means the cores'. */
char *table_file_format(const struct table_file *about, const struct tables *tables, size_t *size);

/*
 * Adds a file and its records to the tables, or leaves them as they were. `text` must have a NUL
 * after its `size` bytes. If this succeeds, the tables own it.
 */
bool table_file_parse(struct tables *tables, char *text, size_t size, const char *core_pmu,
		      struct error *error);

/* The order of tables.events. */
int table_event_order(const void *a, const void *b);
void tables_done(struct tables *tables);
