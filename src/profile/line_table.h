/* The places in the source of one file's sampled addresses. A thread finds each of them once. */
#pragma once

#include "profile/debug_info.h"

struct line_table;

struct line_table *line_table_new(struct code_file *file);

/* Accepts NULL, and does not wait for the thread. */
void line_table_free(struct line_table *table);

void line_table_want(struct line_table *table, uint64_t offset);

/* Has a thread find the wanted offsets. False if there are none, or if it is at work already. */
bool line_table_start(struct line_table *table);

/* Waits for the thread until a time on the monotonic clock, or NEVER. False if it is still at work.
 */
bool line_table_wait(struct line_table *table, uint64_t deadline);

/* The places last as long as the table. NULL until the offset has been looked for. */
const source_places *line_table_find(const struct line_table *table, uint64_t offset);

/* The note on why the file has no lines, or NULL if it has or may yet have some. */
const char *line_table_problem(const struct line_table *table);
