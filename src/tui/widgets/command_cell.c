#include "tui/widgets/command_cell.h"

#include <sys/param.h>

#include "util/clock.h"

/* Namesakes are looked for only so many lines out of sight, which keeps a long list cheap. */
#define LINES_AROUND 100

static struct namesakes *namesakes_of(const struct command_cells *cells, const char *name)
{
	vec_each(namesakes, &cells->namesakes)
		if (*namesakes->name == *name && !strcmp(namesakes->name, name))
			return namesakes;
	return NULL;
}

static void add_lines(struct command_cells *cells, const struct listing *listing, size_t first,
		      size_t end, bool in_sight)
{
	for (size_t i = first; i < end && i < listing->lines.len; i++) {
		const struct task *task = listing->lines.items[i].row->task;
		const char *cmdline = task ? task->process->info.cmdline : NULL;

		if (!cmdline || !*cmdline)
			continue;
		struct namesakes *namesakes = namesakes_of(cells, task->info.name);

		if (!namesakes && in_sight) {
			namesakes = vec_push(&cells->namesakes);
			namesakes->name = task->info.name;
		}
		if (namesakes)
			namesakes_add(namesakes, cmdline);
	}
}

void command_cells_start(struct command_cells *cells, const struct listing *listing, size_t top,
			 size_t count)
{
	add_lines(cells, listing, top, top + count, true);
	add_lines(cells, listing, excess(top, LINES_AROUND), top, false);
	add_lines(cells, listing, top + count, top + count + LINES_AROUND, false);
}

void command_cells_done(struct command_cells *cells)
{
	vec_free(&cells->namesakes);
}

struct command command_cells_find(const struct command_cells *cells, const struct row *row)
{
	return (struct command){ .name = row->task->info.name,
				 .cmdline = row->task->process->info.cmdline,
				 .namesakes = namesakes_of(cells, row->task->info.name),
				 .sought = cells->sought,
				 .with_arguments = cells->with_arguments };
}

const char *command_cells_fit(struct command_cells *cells, const struct row *row, bool whole,
			      int width)
{
	struct command command = command_cells_find(cells, row);
	const struct command *latest = &cells->latest.command;

	command.whole = whole;
	if (!latest->cmdline || !command.cmdline || width != cells->latest.width ||
	    whole != latest->whole || command.namesakes != latest->namesakes ||
	    strcmp(command.name, latest->name) != 0 ||
	    strcmp(command.cmdline, latest->cmdline) != 0)
		cells->latest.fitted = command_fit(&command, width, cells->latest.text);
	cells->latest.command = command;
	cells->latest.width = width;
	return cells->latest.fitted;
}

void draw_with_match(struct pen *pen, enum style style, const char *text, const char *sought)
{
	struct match match = search_text(text, sought);

	if (match.start) {
		pen_printf(pen, style, "%.*s", (int)(match.start - text), text);
		pen_printf(pen, STYLE_FRAME_MATCH, "%.*s", (int)match.length, match.start);
	}
	pen_put(pen, style, match.start ? match.start + match.length : text);
}
