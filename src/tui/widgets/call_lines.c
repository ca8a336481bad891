#include "tui/widgets/call_lines.h"

#include <sys/param.h>

#include "view/short_name.h"

#define ROOM_FOR_A_NAME 24

static void draw_heading(const struct call_outline_line *line, enum style style, struct pen *pen)
{
	char name[FUNCTION_NAME_SIZE];

	pen_put(pen, style, line->direction == TO_CALLERS ? "  CALLERS OF " : "  CALLEES OF ");
	function_short_name(name, line->node->function, pen_room(pen) - (int)strlen(": none"));
	pen_put(pen, style, name);
	pen_put(pen, style, !line->has_children ? ": none" : line->open ? "" : " +");
	pen_pad(pen, style, pen_room(pen));
}

static void draw_line(const struct call_outline *outline, const struct profile_look *look,
		      size_t index, struct pen pen)
{
	const struct call_outline_line *line = &outline->lines.items[index];
	const struct call_node *node = line->node;
	enum style style = pane_row_start(look, &pen, index == outline->cursor, CLICK_CALL, index);
	bool selected = style == STYLE_SELECTED;

	if (!node->depth && !selected)
		style = STYLE_HEADER;
	pane_row_share(look->profile, &pen, style, &node->total);
	pane_row_ipc(look->profile, &pen, style, &node->total);
	if (!node->depth) {
		draw_heading(line, style, &pen);
		return;
	}
	/* A deep branch stops moving right, and its lines give their depth instead. */
	int deepest = MAX(pen_room(&pen) - ROOM_FOR_A_NAME, 4) / 2;

	pen_take(&pen, 2 * MIN(node->depth, deepest));
	if (node->depth > deepest)
		pen_printf(&pen, selected ? style : STYLE_QUIET, "%d ", node->depth);
	pen_put(&pen, selected ? style : STYLE_ACCENT,
		!line->has_children ? "  "
		: line->open        ? "- "
				    : "+ ");
	pane_row_name(look, &pen, node->kind == NODE_CUT && !selected ? STYLE_DANGER : style,
		      node->name, node->function);
	if (node->folded)
		pen_put(&pen, selected ? style : STYLE_QUIET, " (kernel, folded)");
}

void call_lines_draw(const struct call_outline *outline, struct scroller *scroller,
		     const struct profile_look *look, struct area area)
{
	scroller_follow(scroller, outline->cursor, outline->lines.len, area.height);
	for (int i = 0; i < area.height && scroller->top + (size_t)i < outline->lines.len; i++)
		draw_line(outline, look, scroller->top + (size_t)i, pen_in(area, i));
}
