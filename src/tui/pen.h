/* Writes along one line of the screen, never past its end, and never a control character. */
#pragma once

#include "tui/theme.h"

struct area {
	int y, x, height, width;
};

struct pen {
	int y, x;
	int end;
};

/* A pen for a line of an area; one that writes nothing if the line is outside it. */
struct pen pen_in(struct area area, int line);

/* The next `width` cells as a pen of their own. The first pen moves past them. */
struct pen pen_take(struct pen *pen, int width);

void pen_put(struct pen *pen, enum style style, const char *text);
void pen_printf(struct pen *pen, enum style style, const char *format, ...) PRINTF_LIKE(3, 4);
void pen_pad(struct pen *pen, enum style style, int cells);
void pen_put_right(struct pen *pen, enum style style, const char *text, int width);

static inline int pen_room(const struct pen *pen)
{
	return pen->end > pen->x ? pen->end - pen->x : 0;
}

/* Cuts lines from an area's top or bottom, as far as it has them. */
struct area area_take_top(struct area *area, int lines);
struct area area_take_bottom(struct area *area, int lines);
