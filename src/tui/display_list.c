#include "tui/display_list.h"

#include <curses.h>

#include "util/utf8.h"
#include "util/vec.h"

#define CHUNK 256

/* Each struct run is followed by its text and a null byte. */
typedef VEC(char) runs;

struct line_runs {
	runs drawn, shown;
};

static VEC(struct line_runs) screen_lines;
static bool shown_is_known;

void display_list_add(int y, struct run run, const char *text)
{
	if (y < 0 || y >= LINES || !run.cells)
		return;
	if ((size_t)y >= screen_lines.len)
		vec_extend(&screen_lines, (size_t)LINES - screen_lines.len);
	char *end = vec_extend(&screen_lines.items[y].drawn, sizeof(run) + (size_t)run.length + 1);

	memcpy(end, &run, sizeof(run));
	memcpy(end + sizeof(run), text, (size_t)run.length);
}

static void show_text(const char *text)
{
	while (*text) {
		wchar_t characters[CHUNK];
		int count = 0;

		while (*text && count < CHUNK) {
			int cells;
			wchar_t character = (wchar_t)display_next(&text, &cells);

			/* Zero-width characters are dropped: terminals disagree on them. */
			if (cells)
				characters[count++] = character;
		}
		addnwstr(characters, count);
	}
}

static void show_repeated(const char *text, int count)
{
	int cells;
	wchar_t character[] = { (wchar_t)display_next(&text, &cells), 0 };
	attr_t attributes = 0;
	short pair = 0;
	cchar_t cell;

	(attr_get)(&attributes, &pair, NULL);
	setcchar(&cell, character, attributes, pair, NULL);
	hline_set(&cell, count);
}

static void show_line(int y, const runs *line)
{
	struct run run;

	move(y, 0);
	clrtoeol();
	for (size_t at = 0; at < line->len; at += sizeof(run) + (size_t)run.length + 1) {
		const char *text = line->items + at + sizeof(run);

		memcpy(&run, line->items + at, sizeof(run));
		if (move(y, run.x) == ERR)
			continue;
		theme_use(run.style);
		if (run.repeated && *text == ' ')
			hline(' ' | (chtype)getattrs(stdscr), run.cells);
		else if (run.repeated)
			show_repeated(text, run.cells);
		else
			show_text(text);
	}
}

void display_list_show(void)
{
	if (!shown_is_known)
		erase();
	for (size_t y = 0; y < screen_lines.len && y < (size_t)LINES; y++) {
		struct line_runs *line = &screen_lines.items[y];
		runs drawn = line->drawn;

		if (drawn.len != line->shown.len ||
		    (drawn.len && memcmp(drawn.items, line->shown.items, drawn.len) != 0))
			show_line((int)y, &drawn);
		line->drawn = line->shown;
		line->drawn.len = 0;
		line->shown = drawn;
	}
	shown_is_known = true;
	refresh();
}

void display_list_forget(void)
{
	vec_each(line, &screen_lines) {
		vec_free(&line->drawn);
		vec_free(&line->shown);
	}
	vec_free(&screen_lines);
	shown_is_known = false;
}
