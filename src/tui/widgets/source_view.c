#include "tui/widgets/source_view.h"

#include <inttypes.h>
#include <sys/param.h>

#include "util/page.h"
#include "util/utf8.h"

#define SIDEWAYS_STEP 16
#define HOT_PART 5   /* A line is hot if it has a fifth of the function's samples, */
#define WARM_PART 50 /* and warm with a fiftieth. */

void source_view_close(struct source_view *view)
{
	annotation_stop(view->annotation);
	function_name_set(&view->name, NULL);
	*view = (struct source_view){ 0 };
}

void source_view_open(struct source_view *view, const struct profile *profile,
		      const struct function *function, enum annotation_kind kind)
{
	source_view_close(view);
	function_name_set(&view->name, function);
	view->annotation = annotation_start(profile, function, kind);
	source_view_weigh(view, profile);
}

void source_view_weigh(struct source_view *view, const struct profile *profile)
{
	bool is_first = !view->text;

	view->text = annotation_weigh(view->annotation, profile);
	if (!view->text)
		return;
	view->centres |= is_first;
	if (!view->moved)
		view->cursor = view->text->hottest;
	view->cursor = MIN(view->cursor, MAX(view->text->lines.len, 1) - 1);
}

/* Ties go by place, so that the lines have one order. */
static bool is_hotter(const struct annotated_line *a, const struct annotated_line *b)
{
	return a->total.events != b->total.events ? a->total.events > b->total.events : a < b;
}

/* From the coolest line that has samples, or from one with none, it goes to the hottest. */
static size_t next_hottest(const struct annotated_text *text, size_t cursor)
{
	const struct annotated_line *here = &text->lines.items[cursor], *next = NULL;

	vec_each(line, &text->lines)
		if (line->kind != LINE_HEADING && line->total.samples && is_hotter(here, line) &&
		    (!next || is_hotter(line, next)))
			next = line;
	return next ? (size_t)(next - text->lines.items) : text->hottest;
}

static void switch_kind(struct source_view *view, const struct profile *profile)
{
	const struct function *function = function_name_find(&view->name, profile);

	if (function && view->text)
		source_view_open(view, profile, function,
				 view->text->kind == ANNOTATE_SOURCE ? ANNOTATE_INSTRUCTIONS
								     : ANNOTATE_SOURCE);
}

bool source_view_key(struct source_view *view, const struct profile *profile, struct key key)
{
	size_t count = view->text ? view->text->lines.len : 0;
	long line = (long)view->cursor + key_movement(key.code, view->scroller.height);

	switch (key.code) {
	case '\r':
		switch_kind(view, profile);
		return true;
	case SPECIAL(KEY_LEFT):
		view->skipped = MAX(view->skipped - SIDEWAYS_STEP, 0);
		return true;
	case SPECIAL(KEY_RIGHT):
		view->skipped += SIDEWAYS_STEP;
		return true;
	case 'n':
		line = count ? (long)next_hottest(view->text, view->cursor) : 0;
		view->centres = (size_t)line - view->scroller.top >= (size_t)view->scroller.height;
		break;
	case CLICK_LINE:
		line = (long)key.which;
		break;
	default:
		if (!key_movement(key.code, 1))
			return false;
	}
	view->moved = count > 0;
	view->cursor = MIN((size_t)MAX(line, 0), MAX(count, 1) - 1);
	return true;
}

static void draw_note(const char *note, struct area *area, int most_lines)
{
	struct page page = { 0 };

	page_add(&page, TONE_PLAIN, "%s", note);
	struct page wrapped = page_wrap(&page, area->width - 2, true);
	struct area block = area_take_top(area, MIN((int)wrapped.lines.len, most_lines));

	for (int i = 0; i < block.height; i++) {
		struct pen pen = pen_in(block, i);

		pen_printf(&pen, STYLE_CAUTION, " %s", wrapped.lines.items[i].text);
	}
	page_done(&wrapped);
	page_done(&page);
}

static int format_number(char text[24], const struct annotated_line *line)
{
	return snprintf(text, 24, line->kind == LINE_INSTRUCTION ? "%" PRIx64 : "%" PRIu64,
			line->number);
}

static int number_width(const struct annotated_text *text)
{
	struct annotated_line largest = { 0 };
	char number[24];

	vec_each(line, &text->lines)
		if (line->kind != LINE_HEADING && line->number >= largest.number)
			largest = *line;
	return MAX(format_number(number, &largest), (int)strlen("LINE")) + 2;
}

static enum style style_of_heat(const struct annotated_text *text,
				const struct annotated_line *line)
{
	if (!line->total.samples)
		return STYLE_PLAIN;
	return line->total.events >= text->total.events / HOT_PART    ? STYLE_DANGER
	       : line->total.events >= text->total.events / WARM_PART ? STYLE_STRONG
								      : STYLE_PLAIN;
}

static void draw_line(const struct source_view *view, const struct profile *profile, size_t index,
		      int digits, struct pen pen)
{
	const struct annotated_line *line = &view->text->lines.items[index];
	struct profile_look look = { profile, .focused = true };
	enum style style = pane_row_start(&look, &pen, index == view->cursor, CLICK_LINE, index);
	bool selected = style == STYLE_SELECTED;
	const char *text = line->text;
	char number[24];

	if (line->kind == LINE_HEADING) {
		pen_take(&pen, 2 * SHARE_WIDTH + digits + 2);
		pen_put(&pen, selected ? style : STYLE_ACCENT, text);
		return;
	}
	style = selected ? style : style_of_heat(view->text, line);
	pane_row_share(profile, &pen, style, &line->self);
	pane_row_share(profile, &pen, style, &line->total);
	format_number(number, line);
	pen_put_right(&pen, selected ? style : STYLE_QUIET, number, digits);
	pen_take(&pen, 2);
	for (int cells = view->skipped, width; *text && cells > 0; cells -= width)
		display_next(&text, &width);
	pen_put(&pen, style, text);
}

static void draw_titles(const struct source_view *view, int digits, struct pen pen)
{
	bool is_source = view->text->kind == ANNOTATE_SOURCE;

	pen_printf(&pen, STYLE_HEADER, "%*s%*s%*s  %s OF ", SHARE_WIDTH, "SELF", SHARE_WIDTH,
		   "TOTAL", digits, is_source ? "LINE" : "ADDR",
		   is_source ? "SOURCE" : "INSTRUCTIONS");
	pen_put(&pen, STYLE_HEADER, view->name.symbol);
	pen_pad(&pen, STYLE_HEADER, pen_room(&pen));
}

static void draw_place(const struct source_view *view, struct pen pen)
{
	const struct annotated_line *line = &view->text->lines.items[view->cursor], *heading = line;

	pen_take(&pen, 1);
	while (heading > view->text->lines.items && heading->kind != LINE_HEADING)
		heading--;
	if (heading->kind != LINE_HEADING) {
		pen_put(&pen, STYLE_PLAIN, view->name.object);
		return;
	}
	pen_put(&pen, STYLE_PLAIN, heading->text);
	if (line->kind == LINE_SOURCE)
		pen_printf(&pen, STYLE_PLAIN, ":%" PRIu64, line->number);
}

void source_view_draw(struct source_view *view, const struct profile *profile, struct area area)
{
	const struct annotated_text *text = view->text;
	struct scroller *scroller = &view->scroller;
	struct pen pen = pen_in(area, 0);

	if (!text) {
		pen_printf(&pen, STYLE_QUIET, " Reading the code of %s...", view->name.symbol);
		return;
	}
	int digits = number_width(text);

	if (text->note)
		draw_note(text->note, &area, text->lines.len ? area.height / 3 : area.height);
	if (!text->lines.len)
		return;
	draw_titles(view, digits, pen_in(area_take_top(&area, 1), 0));
	draw_place(view, pen_in(area_take_bottom(&area, area.height > 4), 0));
	if (view->centres)
		scroller->top = view->cursor - MIN(view->cursor, (size_t)area.height / 2);
	view->centres = false;
	scroller_follow(scroller, view->cursor, text->lines.len, area.height);
	for (int i = 0; i < area.height && scroller->top + (size_t)i < text->lines.len; i++)
		draw_line(view, profile, scroller->top + (size_t)i, digits, pen_in(area, i));
}
