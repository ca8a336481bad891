#include "tui/pen.h"

#include <stdarg.h>
#include <stdio.h>
#include <sys/param.h>

#include "tui/screen_buffer.h"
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
	pen->x = screen_buffer_put(pen->y, pen->x, pen->end, style, text);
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

	screen_buffer_fill(part.y, part.x, part.end, style, glyph);
}

void pen_copy_above(struct pen *pen, int cells)
{
	struct pen part = pen_take(pen, cells);

	screen_buffer_copy_above(part.y, part.x, part.end);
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
