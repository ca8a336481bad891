#include "tui/widgets/flame_graph.h"

#include <math.h>
#include <sys/param.h>

#include "model/rollup.h"
#include "util/utf8.h"
#include "view/profile_text.h"
#include "view/short_name.h"

#define ROWS_BELOW_CURSOR 2
#define ROOMY 40 /* In a wider frame, the name makes way for the share. */
#define ROOM_FOR_A_SHARE 11
#define WARM_STYLES 4
#define LEGEND_WIDTH 31

static const struct {
	double below;
	const char *label;
	enum style style;
} ipc_steps[] = {
	{ 0.5, " <0.5 ", STYLE_IPC_LOWEST },
	{ 1, " <1 ", STYLE_IPC_LOW },
	{ 2, " <2 ", STYLE_IPC_HIGH },
	{ HUGE_VAL, " 2+ ", STYLE_IPC_HIGHEST },
};

static bool shows_ipc(const struct flame_graph *graph, const struct profile *profile)
{
	return profile->has_ipc && !graph->ignores_ipc;
}

static enum style style_of_ipc(const struct weight *weight)
{
	size_t step = 0;
	double ipc;

	if (!weight_ipc(weight, &ipc))
		return STYLE_FRAME_NEUTRAL;
	while (step + 1 < ARRAY_LEN(ipc_steps) && ipc >= ipc_steps[step].below)
		step++;
	return ipc_steps[step].style;
}

static enum style style_of_frame(const struct flame_graph *graph, const struct profile_look *look,
				 const struct call_node *node)
{
	if (node == graph->flame.cursor && look->focused)
		return STYLE_FRAME_CURSOR;
	if (function_matches(look->search, node->function))
		return STYLE_FRAME_MATCH;
	if (node->kind == NODE_CUT)
		return STYLE_BAD_CELL;
	if (node->depth < graph->flame.zoom->depth)
		return STYLE_FRAME_NEUTRAL;
	if (shows_ipc(graph, look->profile))
		return style_of_ipc(&node->total);
	if (!node->function)
		return STYLE_FRAME_NEUTRAL;
	if (node->function->kernel || node->function->inlined)
		return node->function->kernel ? STYLE_FRAME_KERNEL : STYLE_FRAME_INLINED;
	return STYLE_FRAME_WARM + rollup_id(0, node->name) % WARM_STYLES;
}

static void put_if_it_fits(struct pen *pen, enum style style, const char *before, const char *text)
{
	if (display_width(before) + display_width(text) <= pen_room(pen))
		pen_printf(pen, style, "%s%s", before, text);
}

static void draw_label(const struct flame_graph *graph, const struct profile_look *look,
		       const struct call_node *node, enum style style, struct pen *pen)
{
	char name[FUNCTION_NAME_SIZE], figure[PROFILE_CELL_SIZE];

	if (function_matches(look->search, node->function))
		pen_put(pen, style, "*");
	if (node->function)
		function_short_name(name, node->function,
				    pen_room(pen) - ROOM_FOR_A_SHARE * (pen_room(pen) > ROOMY));
	pen_put(pen, style, node->function ? name : node->name);
	if (node->function && (node->function->kernel || node->function->inlined))
		put_if_it_fits(pen, style, " ",
			       node->folded             ? "[k+]"
			       : node->function->kernel ? "[k]"
							: "[i]");
	profile_share(look->profile, &node->total, figure);
	put_if_it_fits(pen, style, " ", figure);
	profile_ipc(&node->total, figure);
	if (shows_ipc(graph, look->profile) && *figure != '-')
		put_if_it_fits(pen, style, " IPC ", figure);
}

/* Without colour, a frame is drawn as [name---], so that its ends can be seen. */
static void draw_box(const struct flame_graph *graph, const struct profile_look *look,
		     const struct flame_box *box, struct pen pen)
{
	const struct glyphs *glyphs = theme_glyphs();
	const struct call_node *node = box->node;

	pen_take(&pen, box->x);
	pen = pen_take(&pen, box->width);
	if (!node) {
		while (pen_room(&pen))
			pen_put(&pen, STYLE_QUIET, glyphs->narrow);
		return;
	}
	enum style style = style_of_frame(graph, look, node);
	bool outlined = !theme_has_colour();

	hotspot_add(&(struct pen){ pen.y, pen.end, pen.end }, pen.x, CLICK_FRAME, (size_t)node->id);
	if (node->function == look->selected && !look->focused)
		pen_put(&pen, STYLE_FRAME_CURSOR, glyphs->right);
	else
		pen_put(&pen, style, !outlined ? glyphs->frame_edge : box->width > 1 ? "[" : "|");
	struct pen label = pen_take(&pen, pen_room(&pen) - outlined);

	draw_label(graph, look, node, style, &label);
	pen_pad(&label, style, outlined ? 1 : pen_room(&label));
	while (pen_room(&label))
		pen_put(&label, style, glyphs->edge);
	pen_put(&pen, style, "]");
}

static void draw_title(const struct flame_graph *graph, const struct profile_look *look,
		       struct pen line)
{
	const struct flame *flame = &graph->flame;
	const struct glyphs *glyphs = theme_glyphs();
	bool has_legend = shows_ipc(graph, look->profile) && theme_has_colour();
	struct pen pen = pen_take(&line, pen_room(&line) - (has_legend ? LEGEND_WIDTH : 0));
	int from = pen.x;
	char share[PROFILE_CELL_SIZE];

	pen_put(&pen, STYLE_HEADER, " FLAME GRAPH");
	hotspot_add(&pen, from, 'f', 0);
	profile_share(look->profile, &flame->zoom->total, share);
	if (flame->zoom->total.events < flame->tree.root->total.events)
		pen_printf(&pen, STYLE_HEADER, "  zoomed to %s", share);
	if (graph->top)
		pen_printf(&pen, STYLE_HEADER, "  %s %d above", glyphs->up, graph->top);
	if (flame->has_more_rows)
		pen_printf(&pen, STYLE_HEADER, "  %s more", glyphs->down);
	pen_pad(&pen, STYLE_HEADER, pen_room(&pen));
	pen_put(&line, STYLE_PLAIN, " IPC ");
	for (size_t i = 0; i < ARRAY_LEN(ipc_steps); i++)
		pen_put(&line, ipc_steps[i].style, ipc_steps[i].label);
	pen_put(&line, STYLE_FRAME_NEUTRAL, " unknown");
}

static void scroll_to_cursor(struct flame_graph *graph, int width, int height)
{
	struct flame *flame = &graph->flame;

	/* This finds the cursor's row, and how far the graph goes on below it. */
	flame_lay_out(flame, width, flame->cursor->depth + height);
	int cursor = flame->cursor->depth;
	int last = MIN(cursor + MIN(ROWS_BELOW_CURSOR, height / 3), flame->rows - 1);

	graph->top = MAX(MIN(MIN(graph->top, cursor - (height > 3)), flame->rows - height), 0);
	graph->top = MAX(graph->top, last + 1 - height);
	graph->most_rows = MAX(graph->most_rows, flame->rows);
	graph->height = MIN(height, graph->most_rows);
	flame_lay_out(flame, width, graph->top + height);
}

void flame_graph_draw(struct flame_graph *graph, const struct profile_look *look, struct area *area,
		      int most_lines)
{
	if (most_lines < 2)
		return;
	scroll_to_cursor(graph, area->width, most_lines - 1);
	draw_title(graph, look, pen_in(area_take_top(area, 1), 0));
	struct area rows = area_take_top(area, graph->height);

	vec_each(box, &graph->flame.boxes)
		if (box->depth >= graph->top && box->depth < graph->top + rows.height)
			draw_box(graph, look, box, pen_in(rows, box->depth - graph->top));
}

struct call_node *flame_graph_clicked(struct flame_graph *graph, struct key key)
{
	vec_each(box, &graph->flame.boxes)
		if (box->node && (size_t)box->node->id == key.which)
			return box->node;
	return NULL;
}
