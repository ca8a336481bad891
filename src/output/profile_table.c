#include <inttypes.h>
#include <limits.h>
#include <sys/param.h>

#include "output/profile.h"
#include "util/clock.h"
#include "util/utf8.h"
#include "view/cell.h"
#include "view/profile_text.h"

#define WIDEST_OBJECT 28
#define WIDEST_PLACE 36
#define CALLER_LINES_ON_SCREEN 3
#define LINES_AFTER_ROWS 2 /* what is left out, and the shell's prompt */
#define FEWEST_LINES 5
#define NOTE_PREFIX "Note: "

struct table {
	FILE *out;
	const struct profile *profile;
	const struct profile_layout *layout;
	bool has_totals;
	int first_width; /* of the first of a row's two texts */
	int column;
	int lines_left;
};

void profile_print_notes(FILE *out, const struct profile *profile, const char *prefix)
{
	vec_each(note, &profile->notes) {
		fputs(prefix, out);
		display_print(out, *note);
		fputc('\n', out);
	}
}

static void put_text(struct table *table, const char *text)
{
	display_print(table->out, text);
	table->column += display_width(text);
}

/* On a screen, a name that is too long is cut, so that each row takes one line. */
static void put_name(struct table *table, const char *text)
{
	int room = table->layout->width - table->column, cells;
	const char *end = text;

	if (!table->layout->width || display_width(text) <= room) {
		put_text(table, text);
		return;
	}
	for (const char *next = text; display_next(&next, &cells) && (room -= cells) >= 3;)
		end = next;
	char *part = xasprintf("%.*s%.*s", (int)(end - text), text,
			       MAX(table->layout->width - table->column, 0), "...");

	put_text(table, part);
	table->column = MAX(table->column, table->layout->width);
	free(part);
}

static void end_line(struct table *table)
{
	int width = table->layout->width;

	fputc('\n', table->out);
	table->lines_left -= width ? 1 + MAX(table->column - 1, 0) / width : 1;
	table->column = 0;
}

static void put_figures(struct table *table, const char *share, const char *total, const char *time,
			const char *samples, const char *ipc)
{
	table->column += fprintf(table->out, "%7s ", share);
	if (table->has_totals)
		table->column += fprintf(table->out, "%7s ", total);
	if (table->profile->off_cpu)
		table->column += fprintf(table->out, "%9s ", time);
	table->column += fprintf(table->out, "%9s  ", samples);
	if (table->profile->has_ipc)
		table->column += fprintf(table->out, "%5s  ", ipc);
}

/* A line of callers has no `total`. */
static void put_weights(struct table *table, const struct weight *self, const struct weight *total)
{
	char share[PROFILE_CELL_SIZE] = "-", total_share[PROFILE_CELL_SIZE] = "";
	char time[PROFILE_CELL_SIZE], samples[PROFILE_CELL_SIZE], ipc[PROFILE_CELL_SIZE] = "";

	if (self->samples)
		profile_share(table->profile, self, share);
	if (total) {
		profile_share(table->profile, total, total_share);
		profile_ipc(self, ipc);
	}
	snprintf(time, sizeof(time), "%.3f", ns_to_seconds(self->events));
	snprintf(samples, sizeof(samples), "%" PRIu64, self->samples);
	put_figures(table, share, total_share, time, samples, ipc);
}

static void put_texts(struct table *table, const char *first, const char *second)
{
	int end = table->column + table->first_width;

	put_name(table, first);
	if (second) {
		table->column += fprintf(table->out, "%*s", MAX(end - table->column, 0) + 2, "");
		put_name(table, second);
	}
}

static char *first_text(const struct profile_row *row, enum profile_by by)
{
	if (by == BY_PROCESS)
		return row->pid > 0 ? xasprintf("%d", row->pid) : xstrdup("-");
	if (row->file)
		return xasprintf("%s:%u", basename(row->file), row->line);
	return xstrdup(by == BY_OBJECT ? row->function->object : basename(row->function->object));
}

static void print_callers(struct table *table, const struct function *function)
{
	struct call root = function_callers(function);
	int most = table->layout->height ? MIN(CALLER_LINES_ON_SCREEN, table->lines_left) : INT_MAX;
	call_lines lines = { 0 };

	profile_call_lines(&root, &lines);
	for (int i = 0; i < most && (size_t)i < lines.len; i++) {
		const struct call_line *line = &lines.items[i];
		const struct call *call = line->first;

		put_weights(table, &call->weight, NULL);
		table->column +=
			fprintf(table->out, "%*s", table->first_width + 2 * line->indent + 3, "");
		for (int j = 0; j < line->length; j++, call = call->callers.items) {
			char *step = xasprintf(" <- %s", call->function->symbol);

			put_name(table, step);
			free(step);
		}
		end_line(table);
	}
	vec_free(&lines);
	call_done(&root);
}

static void print_row(struct table *table, const struct profile_row *row)
{
	enum profile_by by = table->layout->by;
	char *first = first_text(row, by);

	put_weights(table, &row->self, &row->total);
	put_texts(table, first,
		  by == BY_PROCESS  ? row->process
		  : by == BY_OBJECT ? NULL
				    : row->function->symbol);
	free(first);
	if (by == BY_FUNCTION && row->function->inlined)
		put_name(table, " (inlined)");
	end_line(table);
	if (by == BY_FUNCTION && !table->layout->by_total)
		print_callers(table, row->function);
}

static void print_heading(struct table *table)
{
	const struct profile *profile = table->profile;
	char headline[PROFILE_HEADLINE_SIZE];

	profile_long_headline(profile, table->layout->with_callers, headline, sizeof(headline));
	put_text(table, headline);
	end_line(table);
	vec_each(note, &profile->notes) {
		put_text(table, NOTE_PREFIX);
		put_text(table, *note);
		end_line(table);
	}
}

static void print_titles(struct table *table, const profile_rows *rows, size_t count)
{
	static const char *const titles[][2] = { [BY_FUNCTION] = { "OBJECT", "SYMBOL" },
						 [BY_LINE] = { "LINE", "SYMBOL" },
						 [BY_OBJECT] = { "OBJECT", NULL },
						 [BY_PROCESS] = { "PID", "COMMAND" } };
	enum profile_by by = table->layout->by;

	table->first_width = (int)strlen(titles[by][0]);
	for (size_t i = 0; i < count; i++) {
		char *first = first_text(&rows->items[i], by);

		table->first_width = MAX(table->first_width, display_width(first));
		free(first);
	}
	table->first_width = MIN(table->first_width, by == BY_LINE ? WIDEST_PLACE : WIDEST_OBJECT);
	end_line(table);
	put_figures(table, "SHARE", "TOTAL", "SECONDS",
		    table->profile->off_cpu ? "WAITS" : "SAMPLES", "IPC");
	put_texts(table, titles[by][0], titles[by][1]);
	end_line(table);
}

static void print_rest(struct table *table, const profile_rows *rows, size_t first)
{
	char share[PROFILE_CELL_SIZE], count[CELL_SIZE];
	struct weight rest = { 0 };

	for (size_t i = first; i < rows->len; i++)
		weight_add(&rest, &rows->items[i].self);
	profile_share(table->profile, &rest, share);
	format_grouped(count, rows->len - first);
	fprintf(table->out, "and %s more row%s", count, rows->len - first == 1 ? "" : "s");
	if (rest.samples && !table->layout->by_total)
		fprintf(table->out, ", with %s", share);
	fputs(" (--top 0 shows all)\n", table->out);
}

void profile_print_table(FILE *out, const struct profile *profile,
			 const struct profile_layout *layout)
{
	struct table table = { out, profile, layout,
			       .has_totals = layout->with_callers && layout->by != BY_PROCESS,
			       .lines_left = layout->height ? layout->height - LINES_AFTER_ROWS
							    : INT_MAX };
	profile_rows rows = { 0 };
	size_t printed = 0;

	print_heading(&table);
	if (!profile->samples) {
		fprintf(out, "%s\n", profile_why_empty(profile));
		return;
	}
	profile_rows_make(&rows, profile, layout);
	table.lines_left = MAX(table.lines_left, FEWEST_LINES);
	size_t count = MIN(rows.len, layout->top ? layout->top : (size_t)table.lines_left);

	print_titles(&table, &rows, count);
	while (printed < count && table.lines_left > 0)
		print_row(&table, &rows.items[printed++]);
	if (printed < rows.len)
		print_rest(&table, &rows, printed);
	vec_free(&rows);
}
