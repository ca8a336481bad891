#include "tui/widgets/function_list.h"

#include <sys/param.h>

#include "util/clock.h"
#include "view/cell.h"

#define SAMPLES_WIDTH 9
#define WIDEST_OBJECT 24

static int compare_totals(const void *left, const void *right)
{
	const struct function *a = *(const struct function *const *)left;
	const struct function *b = *(const struct function *const *)right;
	int order = ORDER(b->total.events, a->total.events);

	return order ? order : ORDER(a->index, b->index);
}

void function_list_sort(struct function_list *list, const struct profile *profile)
{
	list->rows.len = 0;
	vec_each(function, &profile->functions)
		if ((*function)->total.samples)
			*vec_push(&list->rows) = *function;
	if (list->by_total)
		vec_sort(&list->rows, compare_totals);
	list->cursor = MIN(list->cursor, MAX(list->rows.len, 1) - 1);
}

void function_list_select(struct function_list *list, const struct function *function)
{
	for (size_t i = 0; i < list->rows.len; i++)
		if (list->rows.items[i] == function)
			list->cursor = i;
}

static int symbol_width(const struct pen *pen)
{
	return pen_room(pen) - MIN(pen_room(pen) / 3, WIDEST_OBJECT);
}

static void draw_sortable_title(struct pen *pen, const char *title, bool sorted)
{
	char text[CELL_SIZE];
	int from = pen->x;

	snprintf(text, sizeof(text), "%s%s", title, sorted ? theme_glyphs()->down : "");
	pen_put_right(pen, sorted ? STYLE_SORTED : STYLE_HEADER, text, SHARE_WIDTH);
	if (!sorted)
		hotspot_add(pen, from, 'T', 0);
}

static void draw_titles(const struct function_list *list, const struct profile *profile,
			struct pen pen)
{
	draw_sortable_title(&pen, "SELF", !list->by_total);
	draw_sortable_title(&pen, "TOTAL", list->by_total);
	pen_put_right(&pen, STYLE_HEADER, profile->off_cpu ? "WAITED" : "SAMPLES", SAMPLES_WIDTH);
	if (profile->has_ipc)
		pen_put_right(&pen, STYLE_HEADER, "IPC", IPC_WIDTH);
	pen_pad(&pen, STYLE_HEADER, 2);
	pen_printf(&pen, STYLE_HEADER, "%-*sOBJECT", symbol_width(&pen), "SYMBOL");
	pen_pad(&pen, STYLE_HEADER, pen_room(&pen));
}

static void draw_row(const struct function_list *list, const struct profile_look *look, size_t row,
		     struct pen pen)
{
	const struct function *function = list->rows.items[row];
	const struct weight *sorted = list->by_total ? &function->total : &function->self;
	enum style style = pane_row_start(look, &pen, row == list->cursor, CLICK_FUNCTION, row);
	char samples[CELL_SIZE];

	pane_row_share(look->profile, &pen, style, &function->self);
	pane_row_share(look->profile, &pen, style, &function->total);
	if (look->profile->off_cpu)
		snprintf(samples, sizeof(samples), "%.*f s",
			 sorted->events < 100 * NS_PER_S ? 3 : 0, ns_to_seconds(sorted->events));
	else
		format_grouped(samples, sorted->samples);
	pen_put_right(&pen, style, samples, SAMPLES_WIDTH);
	pane_row_ipc(look->profile, &pen, style, sorted);
	struct pen mark = pen_take(&pen, 2);
	struct pen symbol = pen_take(&pen, symbol_width(&pen) - 1);

	if (row == list->cursor && !look->focused)
		pen_printf(&mark, STYLE_ACCENT, " %s", theme_glyphs()->right);
	pane_row_name(look, &symbol, style, function->symbol, function);
	pen_take(&pen, 1);
	pen_put(&pen, style == STYLE_SELECTED ? style : STYLE_QUIET, basename(function->object));
}

void function_list_draw(struct function_list *list, const struct profile_look *look,
			struct area area)
{
	draw_titles(list, look->profile, pen_in(area_take_top(&area, 1), 0));
	scroller_follow(&list->scroller, list->cursor, list->rows.len, area.height);
	for (int i = 0; i < area.height && list->scroller.top + (size_t)i < list->rows.len; i++)
		draw_row(list, look, list->scroller.top + (size_t)i, pen_in(area, i));
}
