#include "output/prose.h"

#include <limits.h>
#include <stdarg.h>
#include <sys/param.h>

#include "util/text.h"
#include "util/utf8.h"

#define TEXT_SIZE 1024

static char *printable_copy(const char *text)
{
	size_t size = strlen(text) + MB_LEN_MAX;
	char *copy = xcalloc(size, 1);

	utf8_copy_printable(copy, size, text);
	return copy;
}

static void put_text(const struct prose *prose, const char *text)
{
	if (!prose->markdown) {
		display_print(prose->out, text);
		return;
	}
	char *copy = printable_copy(text);

	for (const char *at = copy; *at; at++) {
		bool in_word = *at == '_' && at > copy && is_alnum(at[-1]) && is_alnum(at[1]);

		if (strchr("\\`*_[]<>|&~$", *at) && !in_word)
			fputc('\\', prose->out);
		fputc(*at, prose->out);
	}
	free(copy);
}

void prose_text(const struct prose *prose, const char *format, ...)
{
	char text[TEXT_SIZE];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	put_text(prose, text);
}

static void put_backticks(FILE *out, size_t count)
{
	while (count--)
		fputc('`', out);
}

/* Nothing ends a code span but as many backticks as began it, or in a table a bare bar. */
static void put_code(FILE *out, const char *text, bool in_table)
{
	char *copy = printable_copy(text);
	size_t longest = 0;

	for (const char *at = copy; *at; at++)
		longest = MAX(longest, strspn(at, "`"));
	put_backticks(out, longest + 1);
	fputs(longest || !*copy ? " " : "", out);
	for (const char *at = copy; *at; at++) {
		if (in_table && *at == '|')
			fputc('\\', out);
		/* Parsers differ on whether a backslash here would cancel that one. */
		fputc(in_table && *at == '\\' && at[1] == '|' ? '?' : *at, out);
	}
	fputs(longest ? " " : "", out);
	put_backticks(out, longest + 1);
	free(copy);
}

void prose_name(const struct prose *prose, const char *name)
{
	const char *quote = strchr(name, ' ') ? "'" : "";

	if (prose->markdown) {
		put_code(prose->out, name, false);
		return;
	}
	fputs(quote, prose->out);
	display_print(prose->out, name);
	fputs(quote, prose->out);
}

void text_table_add(struct text_table *table, const char *format, ...)
{
	char text[TEXT_SIZE];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	*vec_push(&table->cells) = xstrdup(text);
}

static size_t column_count(const struct text_table *table)
{
	return MAX(strlen(table->columns), 1);
}

static void put_markdown_table(const struct prose *prose, const struct text_table *table)
{
	size_t columns = column_count(table);

	for (size_t i = 0; i < table->cells.len; i++) {
		fputs("| ", prose->out);
		if (i >= columns && table->columns[i % columns] == 'n')
			put_code(prose->out, table->cells.items[i], true);
		else
			put_text(prose, table->cells.items[i]);
		fputs((i + 1) % columns ? " " : " |\n", prose->out);
		for (size_t column = 0; i + 1 == columns && column < columns; column++)
			fputs(table->columns[column] == 'r' ? "|---:" : "|---", prose->out);
		if (i + 1 == columns)
			fputs("|\n", prose->out);
	}
}

static void put_plain_table(FILE *out, const struct text_table *table)
{
	size_t columns = column_count(table);
	int *widths = xcalloc(columns, sizeof(*widths));
	int owed = 0; /* Spaces wait for some text, so that no line ends with them. */

	for (size_t i = 0; i < table->cells.len; i++)
		widths[i % columns] =
			MAX(widths[i % columns], display_width(table->cells.items[i]));
	for (size_t i = 0; i < table->cells.len; i++) {
		const char *text = table->cells.items[i];
		int spare = widths[i % columns] - display_width(text);
		bool right = table->columns[i % columns] == 'r';

		owed += 2 + (right ? spare : 0);
		if (*text) {
			fprintf(out, "%*s", owed, "");
			display_print(out, text);
			owed = 0;
		}
		owed += right ? 0 : spare;
		if ((i + 1) % columns == 0) {
			fputc('\n', out);
			owed = 0;
		}
	}
	free(widths);
}

void prose_table(const struct prose *prose, struct text_table *table)
{
	fputc('\n', prose->out);
	if (prose->markdown)
		put_markdown_table(prose, table);
	else
		put_plain_table(prose->out, table);
	vec_each(cell, &table->cells)
		free(*cell);
	vec_free(&table->cells);
}
