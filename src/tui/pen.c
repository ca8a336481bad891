#include "tui/pen.h"

#include <curses.h>
#include <stdarg.h>
#include <sys/param.h>

#include "util/utf8.h"

#define CHUNK 256

struct pen pen_in(struct area area, int line)
{
	bool inside = line >= 0 && line < area.height;

	return (struct pen){ area.y + line, area.x, area.x + (inside ? area.width : 0) };
}

struct pen pen_take(struct pen *pen, int width)
{
	struct pen part = { pen->y, pen->x, MIN(pen->x + MAX(width, 0), pen->end) };

	pen->x = part.end;
	return part;
}

void pen_put(struct pen *pen, enum style style, const char *text)
{
	theme_use(style);
	while (*text && pen_room(pen)) {
		wchar_t characters[CHUNK];
		int count = 0, start = pen->x;

		while (*text && pen_room(pen) && count < CHUNK) {
			int cells;
			wchar_t character = (wchar_t)display_next(&text, &cells);

			if (cells > pen_room(pen)) {
				character = ' ';
				cells = 1;
			}
			/* Zero-width characters are dropped: terminals disagree on them. */
			if (cells)
				characters[count++] = character;
			pen->x += cells;
		}
		mvaddnwstr(pen->y, start, characters, count);
	}
}

void pen_printf(struct pen *pen, enum style style, const char *format, ...)
{
	char text[1024];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	pen_put(pen, style, text);
}

void pen_pad(struct pen *pen, enum style style, int cells)
{
	struct pen part = pen_take(pen, cells);

	if (!pen_room(&part))
		return;
	theme_use(style);
	mvhline(part.y, part.x, ' ' | (chtype)getattrs(stdscr), pen_room(&part));
}

void pen_put_right(struct pen *pen, enum style style, const char *text, int width)
{
	int needed = display_width(text);

	/* A number that does not fit is left out, because a part of it would read as wrong. */
	if (MAX(width, needed) > pen_room(pen)) {
		pen_pad(pen, style, width);
		return;
	}
	pen_pad(pen, style, width - needed);
	pen_put(pen, style, text);
}

struct area area_take_top(struct area *area, int lines)
{
	struct area part = *area;

	part.height = MAX(MIN(lines, area->height), 0);
	area->y += part.height;
	area->height -= part.height;
	return part;
}

struct area area_take_bottom(struct area *area, int lines)
{
	struct area part = *area;

	part.height = MAX(MIN(lines, area->height), 0);
	area->height -= part.height;
	part.y += area->height;
	return part;
}
