#include "tui/widgets/time_graph.h"

#include <math.h>
#include <sys/param.h>

#include "tui/keys.h"
#include "util/clock.h"

#define LEAST_CELLS_FOR_A_LABEL 13
#define MINUTE 60
#define HOUR 3600
#define DAY 86400

static double round_up(double number, bool is_bytes)
{
	static const double steps[] = { 1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10 };

	if (number <= 0)
		return 1;
	double unit = is_bytes ? pow(1024, floor(log2(number) / 10)) : 1;
	size_t step = 0;

	unit *= pow(10, floor(log10(number / unit)));
	while (step + 1 < ARRAY_LEN(steps) && steps[step] * unit < number)
		step++;
	return steps[step] * unit;
}

void time_graph_fill(struct time_graph *graph, const struct timeline *timeline, int width,
		     bool is_bytes)
{
	double highest = 0;

	graph->from_ns = timeline->from_ns;
	graph->to_ns = MAX(timeline->to_ns, timeline->from_ns + 1);
	graph->cells.len = 0;
	vec_extend(&graph->cells, (size_t)MAX(width, 1));
	time_series_divide(timeline->series, graph->from_ns / NS_PER_MS, graph->to_ns / NS_PER_MS,
			   graph->cells.items, graph->cells.len);
	vec_each(cell, &graph->cells)
		if (cell->number && status_has_number(cell->status))
			highest = fmax(highest, (double)cell->highest);
	graph->ceiling = round_up(highest, is_bytes);
}

uint64_t time_graph_time(const struct time_graph *graph, size_t cell)
{
	return graph->from_ns + (uint64_t)((double)(graph->to_ns - graph->from_ns) * (double)cell /
					   (double)graph->cells.len);
}

static size_t cell_at(const struct time_graph *graph, uint64_t time_ns)
{
	double share =
		(double)excess(time_ns, graph->from_ns) / (double)(graph->to_ns - graph->from_ns);

	return (size_t)fmin(share * (double)graph->cells.len, (double)(graph->cells.len - 1));
}

/* A frame is drawn in the cell of its middle. */
static size_t cursor_of(const struct time_graph *graph, const struct timeline *timeline)
{
	return cell_at(graph, excess(timeline->now_ns, timeline->interval_ns / 2));
}

static bool is_unread(const struct time_graph *graph, const struct timeline *timeline, size_t cell)
{
	const struct time_series *series = timeline->series;

	return !timeline->series_is_whole && !graph->cells.items[cell].number &&
	       (!series->points.len ||
		time_graph_time(graph, cell + 1) / NS_PER_MS >
			series->points.items[series->points.len - 1].time_ms);
}

/* Zero gets the lowest bar, an unknown a question mark, and a time with no frame nothing. */
static const char *glyph_of(const struct time_graph *graph, const struct time_bucket *cell,
			    int height, int above_floor)
{
	if (!cell->number)
		return " ";
	if (!status_has_number(cell->status))
		return above_floor ? " " : "?";
	double share = fmin(fmax((double)cell->highest / graph->ceiling, 0), 1);
	int level = 1 + (int)lround(share * (height * RAMP_STEPS - 1)) - above_floor * RAMP_STEPS;

	return level > 0 ? theme_glyphs()->ramp[MIN(level, RAMP_STEPS) - 1] : " ";
}

void time_graph_draw_bars(const struct time_graph *graph, const struct timeline *timeline,
			  struct area area)
{
	size_t cursor = cursor_of(graph, timeline);

	for (int line = 0; line < area.height; line++) {
		struct pen pen = pen_in(area, line);
		int above_floor = area.height - 1 - line;

		for (size_t i = 0; i < graph->cells.len; i++) {
			const struct time_bucket *cell = &graph->cells.items[i];

			if (is_unread(graph, timeline, i))
				pen_put(&pen, STYLE_QUIET,
					above_floor ? " " : theme_glyphs()->narrow);
			else
				pen_put(&pen,
					i == cursor                        ? STYLE_STRONG
					: !status_has_number(cell->status) ? STYLE_QUIET
					: cell->fired                      ? STYLE_DANGER
									   : STYLE_ACCENT,
					glyph_of(graph, cell, area.height, above_floor));
			hotspot_add(&pen, pen.x - 1, CLICK_GRAPH, i);
		}
	}
}

/* Returns the seconds between two labels. */
static long label_spacing(const struct time_graph *graph)
{
	static const long steps[] = {
		1,      2,           5,           10,           15,           30,
		MINUTE, 2L * MINUTE, 5L * MINUTE, 10L * MINUTE, 15L * MINUTE, 30L * MINUTE,
		HOUR,   2L * HOUR,   3L * HOUR,   6L * HOUR,    12L * HOUR
	};
	double least = ns_to_seconds(graph->to_ns - graph->from_ns) * LEAST_CELLS_FOR_A_LABEL /
		       (double)graph->cells.len;

	for (size_t i = 0; i < ARRAY_LEN(steps); i++)
		if ((double)steps[i] >= least)
			return steps[i];
	return DAY * lround(fmax(ceil(least / DAY - 0.25), 1));
}

/* Writes the round time that falls in a cell, if one does. Midnight is written as its date. */
static size_t label_of(const struct time_graph *graph, size_t cell, long spacing, char *text,
		       size_t size)
{
	time_t before = (time_t)(time_graph_time(graph, cell) / NS_PER_S);
	time_t time = (time_t)(time_graph_time(graph, cell + 1) / NS_PER_S);
	struct tm local;

	if (!localtime_r(&time, &local))
		return 0;
	time -= (time + local.tm_gmtoff) % spacing;
	if (time <= before || !localtime_r(&time, &local))
		return 0;
	if (!local.tm_hour && !local.tm_min && !local.tm_sec)
		return strftime(text, size, "%a %d", &local);
	return strftime(text, size, spacing < MINUTE ? "%H:%M:%S" : "%H:%M", &local);
}

/* A label gives way to an alert, unless alerts on both its sides would leave the axis no times. */
static bool has_room(const struct time_graph *graph, size_t first, size_t length, size_t cursor)
{
	bool among_alerts = first && first + length < graph->cells.len &&
			    graph->cells.items[first - 1].fired &&
			    graph->cells.items[first + length].fired;

	for (size_t i = first; i < first + length; i++)
		if (i >= graph->cells.len || i == cursor ||
		    (graph->cells.items[i].fired && !among_alerts))
			return false;
	return length > 0;
}

void time_graph_draw_axis(const struct time_graph *graph, const struct timeline *timeline,
			  struct pen pen)
{
	const struct glyphs *glyphs = theme_glyphs();
	size_t cursor = cursor_of(graph, timeline), label_end = 0;
	size_t played_from = cell_at(graph, timeline->totals_from_ns);
	long spacing = label_spacing(graph);

	for (size_t i = 0; i < graph->cells.len; i++) {
		const struct time_bucket *cell = &graph->cells.items[i];
		struct pen spot = pen, place = pen_take(&spot, 1);
		bool played = i >= played_from && i < cursor;
		char label[32];
		size_t length =
			i < label_end ? 0 : label_of(graph, i, spacing, label, sizeof(label));

		if (has_room(graph, i, length, cursor)) {
			struct pen words = pen;

			pen_put(&words, STYLE_PLAIN, label);
			label_end = i + length;
		} else if (i == cursor) {
			pen_put(&place, cell->fired ? STYLE_DANGER : STYLE_STRONG, glyphs->knob);
		} else if (cell->fired && i >= label_end) {
			pen_put(&place, STYLE_BAD_CELL, "!");
		} else if (i >= label_end && (cell->number || is_unread(graph, timeline, i))) {
			pen_put(&place, played ? STYLE_ACCENT : STYLE_QUIET,
				played ? glyphs->played : glyphs->edge);
		}
		pen = spot;
		hotspot_add(&pen, pen.x - 1, cell->fired ? CLICK_GRAPH : CLICK_TIMELINE, i);
	}
}
