/* Writes prose and tables either for a terminal or as Markdown. Untrusted text stays text. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "util/vec.h"

struct prose {
	FILE *out;
	bool markdown;
};

void prose_text(const struct prose *prose, const char *format, ...) PRINTF_LIKE(2, 3);

/* Writes a command or a symbol: in quotes if it has spaces, or in Markdown as code. */
void prose_name(const struct prose *prose, const char *name);

/* The first row holds the titles. */
struct text_table {
	/* A letter for each column: 'l' is left, 'r' is right, and 'n' is a name at the left. */
	const char *columns;
	VEC(char *) cells;
};

void text_table_add(struct text_table *table, const char *format, ...) PRINTF_LIKE(2, 3);

/* Writes the table after an empty line, and frees its cells. */
void prose_table(const struct prose *prose, struct text_table *table);
