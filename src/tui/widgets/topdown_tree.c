#include "tui/widgets/topdown_tree.h"

#include <math.h>
#include <sys/param.h>

#include "tui/keys.h"
#include "util/clock.h"
#include "util/text.h"
#include "util/utf8.h"
#include "view/cell.h"

#define LABEL_WIDTH 34
#define SHARE_WIDTH 7
#define COVERAGE_WIDTH 9
#define WIDEST_BAR 100
#define WIDEST_TEXT 110
#define LEAST_EXPLANATION_LINES 5

struct drawing {
	const struct topdown_view *view;
	const struct row *row;
	const struct value *values;
};

/* Takes from the top of `area` the lines that the text needs, or all that there are. */
static void draw_text(const struct page *text, struct area *area)
{
	static const enum style styles[] = { [TONE_HEADING] = STYLE_STRONG,
					     [TONE_QUIET] = STYLE_QUIET,
					     [TONE_BAD] = STYLE_CAUTION,
					     [TONE_VERBATIM] = STYLE_PLAIN };
	struct page wrapped = page_wrap(text, MIN(area->width - 2, WIDEST_TEXT), true);
	struct area block = area_take_top(area, (int)wrapped.lines.len);

	for (int i = 0; i < block.height; i++) {
		const struct page_line *line = &wrapped.lines.items[i];
		struct pen pen = pen_in(block, i);

		pen_printf(&pen, styles[line->tone], " %s", line->text);
		if (i == block.height - 1 && block.height < (int)wrapped.lines.len)
			pen_put(&pen, STYLE_QUIET, "...");
	}
	page_done(&wrapped);
}

static const char *why_no_verdict(const struct drawing *drawing, size_t root)
{
	enum ptop_status status = drawing->values[root + 1].status;
	bool hybrid = *drawing->view->tree->nodes.items[root].label;

	if (status == PTOP_DENIED)
		return "This user may not count it.";
	if (status == PTOP_UNRELIABLE)
		return "The top-down events open here, but fail ptop's check that they count.";
	if (status == PTOP_NOT_SUPPORTED)
		return hybrid && drawing->row->kind == ROW_CPU
			       ? "This CPU is not one of them."
			       : "This machine does not offer the top-down events.";
	if (!drawing->row->figures->ran)
		return "It did not run in this interval.";
	if (status <= PTOP_UNDEFINED)
		return hybrid && status == PTOP_UNDEFINED ? "It did not run on these."
							  : "It ran too little for a verdict.";
	return status == PTOP_NOT_COUNTED ? "It has not had a turn on the counters yet."
					  : "Counting...";
}

static void draw_verdicts(const struct drawing *drawing, struct area *area)
{
	const struct topdown *tree = drawing->view->tree;
	struct page text = { 0 };

	each_topdown_root(root, tree)
	{
		const char *type = tree->nodes.items[root].label;
		char verdict[TOPDOWN_VERDICT_SIZE];
		bool known = topdown_verdict(tree, drawing->values, drawing->view->choices, root,
					     verdict);

		page_add(&text, known ? TONE_HEADING : TONE_BAD, "%s%s%s%s", type,
			 *type ? ": " : "", known ? verdict : why_no_verdict(drawing, root),
			 known ? "." : "");
	}
	draw_text(&text, area);
	page_done(&text);
}

static void draw_label(const struct drawing *drawing, struct topdown_line line, bool selected,
		       struct pen pen)
{
	const struct topdown *tree = drawing->view->tree;
	const struct topdown_node *node = &tree->nodes.items[line.node];
	bool on_path = topdown_is_on_path(tree, drawing->view->choices, line.node);
	enum style style = selected       ? STYLE_SELECTED
			   : !node->level ? STYLE_ACCENT
			   : on_path      ? STYLE_STRONG
					  : STYLE_PLAIN;

	pen_put(&pen, style, node->level && on_path ? theme_glyphs()->right : " ");
	if (node->level) {
		pen_pad(&pen, style, 2 * node->level - 1);
		pen_put(&pen, style,
			!topdown_has_children(tree, line.node) ? "  "
			: line.open                            ? "- "
							       : "+ ");
	}
	pen_put(&pen, style, node->label);
	pen_pad(&pen, style, pen_room(&pen));
}

static void draw_bar(struct value value, enum style style, struct pen pen)
{
	struct pen inside;

	if (pen_room(&pen) < 6)
		return;
	pen_put(&pen, STYLE_QUIET, "[");
	inside = pen_take(&pen, pen_room(&pen) - 1);
	for (long left = value_known(value)
				 ? lround(fmin(value.number, 100) * pen_room(&inside) / 100)
				 : 0;
	     left > 0; left--)
		pen_put(&inside, style, theme_glyphs()->bar);
	pen_put(&pen, STYLE_QUIET, "]");
}

static int label_width(int width)
{
	return MIN(LABEL_WIDTH + (width >= 100 ? 6 : 0), width - SHARE_WIDTH - ALERT_MARK_WIDTH);
}

static int bar_width(const struct pen *pen)
{
	return MAX(MIN(pen_room(pen) - COVERAGE_WIDTH, WIDEST_BAR + 2), 0);
}

static void draw_line(const struct drawing *drawing, size_t index, struct pen pen)
{
	const struct topdown_view *view = drawing->view;
	struct topdown_line line = view->lines->items[index];
	const struct topdown_node *node = &view->tree->nodes.items[line.node];
	struct value value = drawing->values[line.node];
	int from = pen.x;

	draw_label(drawing, line, index == view->cursor,
		   pen_take(&pen, label_width(pen_room(&pen))));
	hotspot_add(&pen, from, CLICK_LINE, line.node);
	if (!node->level)
		return;
	/* A share of no slots is not zero. */
	if (value.status == PTOP_IDLE)
		value.status = PTOP_UNDEFINED;
	enum alert alert = topdown_is_over_limit(view->tree, drawing->values, line.node)
				   ? ALERT_WARN
				   : ALERT_NONE;
	struct cell cell = cell_of_value(value, 1, SHARE_WIDTH);
	char coverage[CELL_SIZE] = "";

	pen_put_right(&pen, style_of_figure(value.status, alert), cell_text(&cell), SHARE_WIDTH);
	pen_printf(&pen, style_of_figure(value.status, alert), "%-2s", alert_mark(alert));
	draw_bar(value,
		 alert          ? STYLE_CAUTION
		 : node->useful ? STYLE_GOOD
				: STYLE_ACCENT,
		 pen_take(&pen, bar_width(&pen)));
	if (value_known(value))
		snprintf(coverage, sizeof(coverage), "%.0f%%", floor(100 * value.coverage));
	pen_put_right(&pen, STYLE_QUIET, coverage, COVERAGE_WIDTH - 1);
}

static void draw_lines(const struct drawing *drawing, struct area area)
{
	const struct topdown_view *view = drawing->view;
	struct pen pen = pen_in(area_take_top(&area, area.height > 2), 0);
	size_t height = (size_t)MAX(area.height, 1), count = view->lines->len;
	size_t top = MIN(MIN(*view->top, view->cursor), excess(count, height));
	int width = label_width(pen_room(&pen));
	struct pen label = pen_take(&pen, width);

	*view->top = top = MAX(top, excess(MIN(view->cursor + 1, count), height));
	pen_put(&label, STYLE_HEADER, " NODE");
	if (count > height)
		pen_printf(&label, STYLE_HEADER, " (%zu-%zu of %zu)", top + 1, top + height, count);
	pen_pad(&label, STYLE_HEADER, pen_room(&label));
	pen_printf(&pen, STYLE_HEADER, "%*s  ", SHARE_WIDTH, "SHARE%");
	pen_pad(&pen, STYLE_HEADER, bar_width(&pen));
	pen_printf(&pen, STYLE_HEADER, "%*s", COVERAGE_WIDTH - 1, "COUNTED");
	pen_pad(&pen, STYLE_HEADER, pen_room(&pen));
	for (size_t i = top; i < count && i < top + height; i++)
		draw_line(drawing, i, pen_in(area, (int)(i - top)));
}

static void draw_explanation(const struct drawing *drawing, struct area area)
{
	const struct topdown_view *view = drawing->view;
	size_t index = view->lines->items[MIN(view->cursor, view->lines->len - 1)].node;
	const struct topdown_node *node = &view->tree->nodes.items[index];
	enum ptop_status status = drawing->values[index].status;
	struct page text = { 0 };

	if (!node->level) {
		page_add(&text, TONE_PLAIN, "The issue slots of the time that it spent on %s.",
			 node->label);
	} else {
		page_add(&text, TONE_HEADING, "%s: Enter samples %s", node->title, node->sample);
		if (status > PTOP_SCALED)
			page_add(&text, TONE_BAD, "%s: %s", status_mark(status),
				 status_meaning(status));
		page_add(&text, TONE_PLAIN, "%s %s", node->explanation,
			 node->advice ? node->advice : "");
	}
	draw_text(&text, &area);
	page_done(&text);
}

static void draw_without_nodes(const struct tui_context *context, struct area area)
{
	struct page text = { 0 };

	if (context->sampling.counts_cycles) {
		page_add(
			&text, TONE_BAD,
			"ptop finds no top-down events on this CPU. A virtual machine may hide them.");
		page_add(
			&text, TONE_PLAIN,
			"The vendor's tables may have some: run `ptop tables import` to see how to "
			"get them. The stalls screen shows what every CPU can tell.");
	} else {
		page_add(&text, TONE_BAD, "%s", context->notice);
		page_add(&text, TONE_PLAIN,
			 "Top-down says why a CPU gets little done in each cycle, and needs its "
			 "hardware counters. Press y to see why they do not count here.");
	}
	draw_text(&text, &area);
	page_done(&text);
}

void topdown_tree_draw(const struct topdown_view *view, const struct shared_state *shared,
		       const struct row *row, struct pen title, struct area area)
{
	const struct topdown *tree = view->tree;
	const struct frame *frame = shared->frame;
	const struct value *values = view->values;
	struct drawing drawing = { view, row, values };

	if (!tree->nodes.len ||
	    (values[1].status >= PTOP_UNRELIABLE && !shared->context->sampling.counts_cycles)) {
		draw_without_nodes(shared->context, area);
		return;
	}
	if (frame_mode_of(frame, topdown_ref(&tree->nodes.items[1], frame->plan),
			  row->figures->scope) == MODE_USER)
		pen_put(&title, STYLE_PLAIN, " in user mode only");
	draw_verdicts(&drawing, &area);
	area_take_top(&area, area.height > 24);
	if (!tree->from_tables && area.height > 8) {
		struct pen pen = pen_in(area_take_bottom(&area, 1), 0);

		pen_printf(
			&pen, STYLE_QUIET,
			" Built in to level %d. For the vendor's deeper levels: ptop tables import",
			tree->depth);
	}
	int spare = area.height > 12 ? LEAST_EXPLANATION_LINES + 1 : 0;

	if (view->lines->len) {
		draw_lines(&drawing, area_take_top(&area, MIN((int)view->lines->len + 1,
							      area.height - spare)));
		area_take_top(&area, 1);
		draw_explanation(&drawing, area);
	}
}
