#include "tui/pen.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "tui/display_list.h"
#include "util/utf8.h"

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
	const char *end = text;
	int room = pen_room(pen), cells = 0;

	while (*end && cells < room) {
		const char *next = end + 1;
		int width = 1;

		if (*end & 0x80) {
			next = end;
			display_next(&next, &width);
		}
		if (cells + width > room)
			break;
		cells += width;
		end = next;
	}
	display_list_add(pen->y, (struct run){ pen->x, cells, style, .length = (int)(end - text) },
			 text);
	pen->x += cells;
	/* A blank stands for a wide character of which only half would fit. */
	if (*end)
		pen_pad(pen, style, pen_room(pen));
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

void pen_repeat(struct pen *pen, enum style style, const char *glyph, int cells)
{
	struct pen part = pen_take(pen, cells);

	display_list_add(part.y,
			 (struct run){ part.x, pen_room(&part), style, true, (int)strlen(glyph) },
			 glyph);
}

void pen_pad(struct pen *pen, enum style style, int cells)
{
	pen_repeat(pen, style, " ", cells);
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
