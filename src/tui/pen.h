/* A pen writes along one line of the screen. It clips text, and writes no control characters. */
#pragma once

#include "tui/theme.h"

struct area {
	int y, x, height, width;
};

struct pen {
	int y, x;
	int end;
};

/* Returns a pen for a line of an area. If the line is outside it, the pen writes nothing. */
struct pen pen_in(struct area area, int line);

/* Returns a pen for the next `width` cells, and moves `pen` past them. */
struct pen pen_take(struct pen *pen, int width);

void pen_put(struct pen *pen, enum style style, const char *text);
void pen_printf(struct pen *pen, enum style style, const char *format, ...) PRINTF_LIKE(3, 4);
void pen_copy_above(struct pen *pen, int cells);
void pen_pad(struct pen *pen, enum style style, int cells);

/* Fills cells with one character, which must be one cell wide. */
void pen_repeat(struct pen *pen, enum style style, const char *glyph, int cells);
void pen_put_right(struct pen *pen, enum style style, const char *text, int width);

static inline int pen_room(const struct pen *pen)
{
	return pen->end > pen->x ? pen->end - pen->x : 0;
}

static inline bool area_contains(struct area area, int y, int x)
{
	return y >= area.y && y < area.y + area.height && x >= area.x && x < area.x + area.width;
}

/* These remove up to `lines` lines from an area, and return them as a new area. */
struct area area_take_top(struct area *area, int lines);
struct area area_take_bottom(struct area *area, int lines);
