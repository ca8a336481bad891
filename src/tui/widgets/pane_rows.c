#include "tui/widgets/pane_rows.h"

#include <sys/param.h>

#include "view/profile_text.h"
#include "view/short_name.h"

#define INLINED " (inlined)"

void scroller_follow(struct scroller *scroller, size_t cursor, size_t count, int height)
{
	size_t lines = (size_t)MAX(height, 1);

	scroller->height = height;
	scroller->top = MIN(MIN(scroller->top, cursor), MAX(count, lines) - lines);
	scroller->top = MAX(scroller->top, MAX(cursor + 1, lines) - lines);
}

enum style pane_row_start(const struct profile_look *look, struct pen *pen, bool has_cursor,
			  int click, size_t which)
{
	enum style style = has_cursor && look->focused ? STYLE_SELECTED : STYLE_PLAIN;
	struct pen whole = *pen;

	pen_pad(&whole, style, pen_room(&whole));
	hotspot_add(&whole, pen->x, click, which);
	return style;
}

void pane_row_share(const struct profile *profile, struct pen *pen, enum style style,
		    const struct weight *weight)
{
	char text[PROFILE_CELL_SIZE] = "";

	if (weight->samples)
		profile_share(profile, weight, text);
	pen_put_right(pen, style, text, SHARE_WIDTH);
}

void pane_row_ipc(const struct profile *profile, struct pen *pen, enum style style,
		  const struct weight *weight)
{
	char text[PROFILE_CELL_SIZE];

	profile_ipc(weight, text);
	if (profile->has_ipc)
		pen_put_right(pen, style, text, IPC_WIDTH);
}

void pane_row_name(const struct profile_look *look, struct pen *pen, enum style style,
		   const char *name, const struct function *function)
{
	bool selected = style == STYLE_SELECTED;
	bool matches = function_matches(look->search, function);
	char text[FUNCTION_NAME_SIZE];

	if (!selected && matches)
		style = STYLE_FRAME_MATCH;
	else if (!selected && function && function->named)
		style = STYLE_STRONG;
	pen_put(pen, style, matches ? "*" : "");
	if (function)
		function_short_name(text, function,
				    pen_room(pen) - (function->inlined ? (int)strlen(INLINED) : 0));
	pen_put(pen, style, function ? text : name);
	if (function && function->inlined)
		pen_put(pen, selected ? style : STYLE_QUIET, INLINED);
}
