#include "tui/widgets/header.h"

#include <math.h>
#include <stdarg.h>
#include <sys/param.h>

#include "tui/keys.h"
#include "tui/widgets/graph.h"
#include "tui/widgets/load_bar.h"
#include "util/clock.h"
#include "util/text.h"
#include "util/utf8.h"
#include "view/cell.h"
#include "view/moment.h"

#define FIGURE_WIDTH 6
#define LEAST_LOAD_WIDTH 15
#define FIGURES_ACROSS 3
#define WIDTH_FOR_ONE_LINE 150
#define HEIGHT_FOR_A_LINE 8
#define HEIGHT_FOR_TWO_LINES 16

/* Adds an item to the title line, unless it would have to be cut. */
PRINTF_LIKE(3, 4) static void put_item(struct pen *pen, enum style style, const char *format, ...)
{
	char text[256];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	if (!*text || display_width(text) + 3 > pen_room(pen))
		return;
	pen_pad(pen, STYLE_QUIET, 1);
	pen_repeat(pen, STYLE_QUIET, theme_glyphs()->dot, 1);
	pen_pad(pen, STYLE_QUIET, 1);
	pen_put(pen, style, text);
}

/* Counts are for the frame's own interval, which is short at first and long after a pause. */
static void put_interval(struct pen *pen, double interval, double delay)
{
	if (fabs(interval - delay) > delay / 10)
		put_item(pen, STYLE_PLAIN, "last %.2f s", interval);
	else
		put_item(pen, STYLE_PLAIN, "%g s", delay);
}

/* The mark is the first clause of the doctor's notice, and leads to the whole answer. */
static void put_mark(struct pen *pen, const char *notice)
{
	int from = pen->x;

	if (!*notice)
		return;
	put_item(pen, STYLE_CAUTION, "%.*s (y: why)", (int)strcspn(notice, ":;,."), notice);
	hotspot_add(pen, from, 'y', 0);
}

void header_draw_title(const struct shared_state *shared, struct area *area)
{
	const struct frame *frame = shared->frame;
	const struct tick_summary *summary = &frame->summary;
	struct pen line = pen_in(area_take_top(area, 1), 0);
	struct pen pen = pen_take(&line, pen_room(&line) - (area->width >= 40 ? 10 : 0));
	char time[MOMENT_SIZE];

	format_moment(time, summary->time_ns, false);
	pen_put_right(&line, STYLE_STRONG, time, 9);
	pen_put(&pen, STYLE_STRONG, " ptop");
	if (shared->paused)
		put_item(&pen, STYLE_WARN_CELL, " PAUSED ");
	if (shared->baseline.frames) {
		format_moment(time, shared->baseline.time_ns, false);
		put_item(&pen, STYLE_SORTED, " CHANGE SINCE %s ", time);
	}
	if (summary->threads_waiting)
		put_item(&pen, STYLE_WARN_CELL, "counting %zu of %zu tasks",
			 summary->threads_watched,
			 summary->threads_watched + summary->threads_waiting);
	if (summary->overflowed)
		put_item(&pen, STYLE_WARN_CELL, "tables overflowed");
	put_mark(&pen, shared->context->notice);
	put_interval(&pen, ns_to_seconds(summary->interval_ns), shared->context->delay);
	put_item(&pen, STYLE_PLAIN, "%zu CPU%s", frame->cpus, frame->cpus == 1 ? "" : "s");
	put_item(&pen, STYLE_PLAIN, "%s", shared->context->watching);
	put_item(&pen, STYLE_PLAIN, "%zu process%s", frame->processes,
		 frame->processes == 1 ? "" : "es");
	put_item(&pen, STYLE_PLAIN, "%zu thread%s", frame->threads, frame->threads == 1 ? "" : "s");
	put_item(&pen, STYLE_PLAIN, "%s", shared->context->machine);
}

struct figure {
	char title[64];
	struct cell cell;
	const struct series *series;
	float peak; /* the top of the graph, or 0 to take it from the series */
	const struct plan_metric *metric;
};

static int figure_width(const struct figure *figure)
{
	return display_width(figure->title) + 2 + FIGURE_WIDTH + ALERT_MARK_WIDTH;
}

static void draw_figure(struct pen pen, const struct figure *figure)
{
	pen_printf(&pen, STYLE_ACCENT, " %s ", figure->title);
	enum style style = style_of_figure(figure->cell.status, figure->cell.alert);

	pen_put_right(&pen, style == STYLE_PLAIN ? STYLE_STRONG : style, figure->cell.number,
		      FIGURE_WIDTH);
	pen_printf(&pen, style, "%-2s", alert_mark(figure->cell.alert));
	struct area spark = { .y = pen.y,
			      .x = pen.x + 1,
			      .height = 1,
			      .width = MIN(pen_room(&pen) - 2, TREND_LENGTH) };

	if (spark.width > 0)
		graph_draw(spark, figure->series,
			   figure->peak > 0
				   ? figure->peak
				   : graph_ceiling(figure->series, spark.width, figure->metric),
			   NULL);
}

static void draw_load(const struct shared_state *shared, struct pen pen)
{
	const struct frame *frame = shared->frame;
	struct load_split split = load_split_of(frame, frame->totals[SCOPE_CPU], frame->cpus);
	struct figure load = { .title = "CPU%",
			       .cell = cell_of_value(frame->load, 1, FIGURE_WIDTH),
			       .series = &shared->trends.load,
			       .peak = 100 };
	bool has_legend = pen_room(&pen) >= LOAD_LEGEND_WIDTH + LEAST_LOAD_WIDTH;

	draw_figure(pen_take(&pen, pen_room(&pen) - (has_legend ? LOAD_LEGEND_WIDTH : 0)), &load);
	if (has_legend)
		load_draw_legend(pen, &split);
}

static bool counts(const struct frame *frame, int headline)
{
	const struct plan *plan = frame->plan;

	return figures_value(frame->totals[plan->headline_scope], plan, plan->headlines[headline])
		       .status < PTOP_UNRELIABLE;
}

/* Gives the number of figures. The core's three ratios come and go together. */
static int gather_figures(const struct shared_state *shared, struct figure *figures)
{
	const struct frame *frame = shared->frame;
	const struct plan *plan = frame->plan;
	const struct figures *total = frame->totals[plan->headline_scope];
	bool has_ratios = counts(frame, HEADLINE_IPC) || counts(frame, HEADLINE_BRANCH_MISS) ||
			  counts(frame, HEADLINE_CACHE_MISS);
	int count = 0;

	for (int i = 0; i < HEADLINE_COUNT; i++) {
		struct ref metric = plan->headlines[i];
		struct value value = figures_value(total, plan, metric);

		if (metric.kind == REF_NONE ||
		    !(i < FIRST_SOCKET_HEADLINE ? has_ratios : counts(frame, i)))
			continue;
		struct figure *figure = &figures[count++];

		*figure = (struct figure){
			.cell = cell_of_value(value, column_decimals(plan, metric), FIGURE_WIDTH),
			.series = &shared->trends.headlines[i],
			.metric = metric.kind == REF_METRIC ? &plan->metrics.items[metric.index]
							    : NULL,
		};
		figure->cell.alert = figures_alert(total, plan, metric);
		text_append(figure->title, sizeof(figure->title), "%s%s",
			    plan_title_of(plan, metric),
			    mode_suffix(frame_mode_of(frame, metric, plan->headline_scope)));
	}
	return count;
}

/* The figures of a line share out the room that their text leaves, for their graphs. */
static void draw_figures(struct pen pen, const struct figure *figures, int count)
{
	int spare = pen_room(&pen);

	for (int i = 0; i < count; i++)
		spare -= figure_width(&figures[i]);
	for (int i = 0; i < count && figure_width(&figures[i]) <= pen_room(&pen); i++)
		draw_figure(pen_take(&pen, figure_width(&figures[i]) + MAX(spare / count, 0)),
			    &figures[i]);
}

void header_draw_figures(const struct shared_state *shared, struct area *area)
{
	struct figure figures[HEADLINE_COUNT];
	int count = gather_figures(shared, figures);
	int across = area->width >= WIDTH_FOR_ONE_LINE ? HEADLINE_COUNT : FIGURES_ACROSS;

	draw_load(shared, pen_in(area_take_top(area, 1), 0));
	for (int i = 0; i < count && area->height >= (i ? HEIGHT_FOR_TWO_LINES : HEIGHT_FOR_A_LINE);
	     i += across)
		draw_figures(pen_in(area_take_top(area, 1), 0), &figures[i],
			     MIN(across, count - i));
}

void header_draw_cost(const struct frame *frame, struct area *area)
{
	const struct tick_summary *summary = &frame->summary;
	struct pen pen = pen_in(area_take_top(area, 1), 0);

	pen_printf(&pen, STYLE_STRONG, " %s engine (%s)", summary->engine, summary->engine_brief);
	put_item(&pen, STYLE_PLAIN, "ptop uses %.1f%% of a CPU",
		 100 * (double)summary->own_cpu_ns / (double)MAX(summary->interval_ns, 1));
	if (summary->taking_turns)
		put_item(&pen, STYLE_PLAIN, "CPUs and tasks take turns");
}

void header_draw_notice(const char *notice, struct area *area)
{
	struct pen pen = pen_in(area_take_top(area, *notice != '\0'), 0);

	pen_printf(&pen, STYLE_STRONG, " %.*s", (int)display_wrap(notice, pen_room(&pen) - 1),
		   notice);
}

void header_draw_tab(const char *name, size_t id, bool is_current, struct pen *pen)
{
	int from = pen->x;

	pen_printf(pen, is_current ? STYLE_HEADER : STYLE_PLAIN, " %s ", name);
	hotspot_add(pen, from, CLICK_TAB, id);
}

/* The time screen has 0, and the others count from 1 without it. */
int header_screen_key(const struct tui_context *context, size_t screen)
{
	size_t number = 1;

	if (!strcmp(context->screens.items[screen], TIME_SCREEN))
		return '0';
	for (size_t i = 0; i < screen; i++)
		number += strcmp(context->screens.items[i], TIME_SCREEN) != 0;
	return number <= 9 ? '0' + (int)number : 0;
}

static int screen_tab_width(const struct tui_context *context, size_t screen)
{
	if (!screen_is_offered(context, screen))
		return 0;
	return display_width(context->screens.items[screen]) +
	       (header_screen_key(context, screen) ? 3 : 1);
}

void header_draw_screens(const struct tui_context *context, struct pen *pen)
{
	size_t first = context->screen;

	pen_put(pen, STYLE_QUIET, theme_glyphs()->rule);
	for (int room = pen_room(pen) - 3 - screen_tab_width(context, first); first; first--) {
		room -= screen_tab_width(context, first - 1);
		if (room < 0)
			break;
	}
	pen_put(pen, STYLE_QUIET, first ? theme_glyphs()->left : "");
	for (size_t i = first; i < context->screens.len; i++) {
		int from = pen->x;

		if (!screen_is_offered(context, i))
			continue;
		if (i != context->screen && screen_tab_width(context, i) + 1 > pen_room(pen)) {
			pen_printf(pen, STYLE_QUIET, " %s", theme_glyphs()->right);
			break;
		}
		pen_put(pen, STYLE_PLAIN, " ");
		if (header_screen_key(context, i))
			pen_printf(pen, i == context->screen ? STYLE_SORTED : STYLE_QUIET, "%c ",
				   header_screen_key(context, i));
		pen_put(pen, i == context->screen ? STYLE_SORTED : STYLE_PLAIN,
			context->screens.items[i]);
		hotspot_add(pen, from, CLICK_SCREEN, i);
	}
}
