/* The screen's life, and where its parts go. */
#include <curses.h>
#include <limits.h>
#include <stdarg.h>
#include <sys/param.h>

#include "tui/state.h"
#include "util/utf8.h"

#define MOST_METER_LINES 8

struct tui *tui_new(const struct tui_context *context, const struct view_options *options)
{
	struct tui *tui = xcalloc(1, sizeof(*tui));

	tui->context = context;
	tui->tab = options->scope == SCOPE_CPU ? TAB_CPUS
		   : options->cgroups          ? TAB_CGROUPS
					       : TAB_TASKS;
	for (enum tab tab = TAB_TASKS; tab < TAB_COUNTERS; tab++) {
		struct view_options *own = &tui->tables[tab].options;

		*own = *options;
		own->scope = tab == TAB_CPUS ? SCOPE_CPU : SCOPE_TASK;
		own->cgroups = tab == TAB_CGROUPS;
		own->totals = tab == TAB_TASKS ? options->totals : TOTALS_NONE;
		own->fold_exited = true;
		if (tab != tui->tab)
			*own->sort = '\0';
	}
	return tui;
}

void tui_free(struct tui *tui)
{
	for (int tab = 0; tab < TAB_COUNTERS; tab++)
		table_done(&tui->tables[tab]);
	table_done(&tui->detail);
	functions_close(tui);
	trends_done(&tui->trends);
	trends_done(&tui->live_trends);
	menu_done(&tui->menu);
	page_done(&tui->page);
	vec_free(&tui->hotspots);
	free(tui);
}

const struct table *tab_table(const struct tui *tui)
{
	return &tui->tables[tui->tab == TAB_COUNTERS ? TAB_TASKS : tui->tab];
}

struct table *active_table(struct tui *tui)
{
	if (tui->inspected && tui->detail.options.process_id)
		return &tui->detail;
	return (struct table *)tab_table(tui);
}

void add_hotspot(struct tui *tui, const struct pen *pen, int from, int key, size_t which)
{
	*vec_push(&tui->hotspots) = (struct hotspot){ pen->y, from, pen->x, key, which };
}

void tui_say(struct tui *tui, bool is_error, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(tui->message, sizeof(tui->message), format, args);
	va_end(args);
	tui->message_is_error = is_error;
}

void tui_show_page(struct tui *tui, const char *title, struct page page)
{
	page_done(&tui->page);
	tui->page = page;
	tui->page_title = title;
	tui->pager.top = INT_MAX;
	tui->mode = READING_PAGE;
}

void tui_forget_screens(struct tui_context *context)
{
	vec_each(name, &context->screens)
		free(*name);
	vec_free(&context->screens);
}

void tui_relist(struct tui *tui)
{
	/* In the past, a step may bring it back. */
	if (tui->inspected && showing(tui) == SHOWING_LIVE &&
	    !frame_find(tui->frame, tui->inspected)) {
		tui->inspected = 0;
		tui_say(tui, false,
			tui->tab == TAB_CPUS ? "That CPU went offline."
					     : "That process has ended.");
	}
	for (int tab = 0; tab < TAB_COUNTERS; tab++)
		table_relist(&tui->tables[tab], tui->frame);
	if (active_table(tui) == &tui->detail)
		table_relist(&tui->detail, tui->frame);
	functions_follow(tui);
}

void tui_take_frame(struct tui *tui, const struct frame *frame, bool new_plan)
{
	tui->frame = frame;
	if (new_plan) {
		trends_set_plan(&tui->trends, frame->plan);
		for (int tab = 0; tab < TAB_COUNTERS; tab++)
			tui->tables[tab].columns_skipped = 0;
		tui->detail.columns_skipped = 0;
		tui->paused = false;
	}
	trends_add(&tui->trends, frame, tui->inspected);
	tui_relist(tui);
}

void tui_pass_frame(struct tui *tui, const struct frame *frame, bool new_plan, bool jumped)
{
	tui->frame = frame;
	if (jumped) {
		trends_done(&tui->trends);
		tui->trends = (struct trends){ .rows = NULL };
	}
	if (new_plan || jumped)
		trends_set_plan(&tui->trends, frame->plan);
	trends_add(&tui->trends, frame, tui->inspected);
}

void tui_leave_live(struct tui *tui)
{
	functions_close(tui);
	tui->live_trends = tui->trends;
	tui->trends = (struct trends){ .rows = NULL };
	tui->paused = false;
}

void tui_note_live_frame(struct tui *tui, const struct frame *frame, bool new_plan)
{
	if (new_plan)
		trends_set_plan(&tui->live_trends, frame->plan);
	trends_add(&tui->live_trends, frame, tui->inspected);
}

void tui_return_to_live(struct tui *tui, const struct frame *frame)
{
	trends_done(&tui->trends);
	tui->trends = tui->live_trends;
	tui->live_trends = (struct trends){ .rows = NULL };
	tui->frame = frame;
	tui_relist(tui);
}

struct tui_focus tui_focus(const struct tui *tui)
{
	const struct table *table = tab_table(tui);
	size_t top = MIN(table->top, table->listing.lines.len);

	return (struct tui_focus){
		.view = &table->options,
		.inspected = tui->inspected ? tui->detail.options.process_id : 0,
		.searching = tui->mode == TYPING_SEARCH || tui->mode == TYPING_FILTER,
		.paused = tui->paused,
		.sampling = &tui->functions.wish,
		.on_counters = tui->tab == TAB_COUNTERS,
		.shown = top < table->listing.lines.len ? &table->listing.lines.items[top] : NULL,
		.shown_count = MIN(table->listing.lines.len - top, (size_t)table->rows_area.height),
	};
}

static void draw_notice(const struct tui *tui, struct area *area)
{
	const char *notice = tui->context->notice;

	if (tui->tab == TAB_CGROUPS && showing(tui) != SHOWING_LIVE && !tui->frame->cgroups)
		notice = showing(tui) == SHOWING_HISTORY
				 ? "The task engine counts cgroups only while this view is open."
				 : "Cgroups were not recorded (record with --view cgroups).";
	struct pen pen = pen_in(area_take_top(area, *notice != '\0'), 0);

	pen_printf(&pen, STYLE_STRONG, " %.*s", (int)display_wrap(notice, pen_room(&pen) - 1),
		   notice);
}

/* On a short screen the header gives way to rows, its least useful lines first. */
static void draw_overview(struct tui *tui, struct area area)
{
	int height = area.height;

	if (height > 6)
		header_draw_figures(tui, &area);
	meters_draw(tui, &area, MIN(height / 5, MOST_METER_LINES));
	if (height > 8)
		draw_notice(tui, &area);
	area_take_top(&area, height > 30);
	if (height > 4)
		header_draw_tabs(tui, &area);
	if (tui->tab == TAB_COUNTERS)
		pager_draw(&tui->counters_pager, &tui->context->counters, area);
	else
		table_draw(active_table(tui), tui->frame, area);
}

static void draw_page(struct tui *tui, struct area area)
{
	struct pen pen = pen_in(area_take_top(&area, 1), 0);

	pen_printf(&pen, STYLE_HEADER, " %s", tui->page_title);
	pen_pad(&pen, STYLE_HEADER, pen_room(&pen));
	pager_draw(&tui->pager, &tui->page, area);
}

void tui_draw(struct tui *tui)
{
	struct area area = { 0, 0, LINES, COLS };

	erase();
	tui->hotspots.len = 0;
	footer_draw(tui, &area);
	struct area above_footer = area;

	if (area.height > 2 && tui->mode != READING_PAGE)
		header_draw_title(tui, &area);
	if (area.height > 1 && tui->mode != READING_PAGE && showing(tui) != SHOWING_LIVE)
		timeline_draw(tui, &area);
	if (tui->mode == READING_PAGE)
		draw_page(tui, area);
	else if (tui->inspected)
		detail_draw(tui, area);
	else
		draw_overview(tui, area);
	if (tui->mode == CHOOSING_SORT || tui->mode == CHOOSING_USER ||
	    tui->mode == CHOOSING_SIGNAL)
		menu_draw(&tui->menu, above_footer);
	refresh();
}
