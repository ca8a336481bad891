#include "tui/widgets/timeline.h"

#include <math.h>
#include <sys/param.h>

#include "util/clock.h"
#include "util/text.h"
#include "util/utf8.h"
#include "view/cell.h"
#include "view/moment.h"

#define LONG_STEP 30
#define STATE_WIDTH 12
#define WIDTH_FOR_DATES 110
#define ZOOM_STEP 4.0
#define WHEEL_ZOOM_STEP 2.0
#define FIGURE_WIDTH 7

static struct action travel(enum travel how, double amount)
{
	return action_request(
		(struct request){ REQUEST_TRAVEL, .travel = { .how = how, .amount = amount } });
}

/* A cell of the graph stands for its highest frame, and a cell of the axis for its time. */
static struct request point_at(const struct time_graph *graph, struct key click)
{
	size_t cell = MIN(click.which, graph->cells.len - 1);
	bool is_last = cell == graph->cells.len - 1;

	return (struct request){
		REQUEST_TRAVEL,
		.travel = { TRAVEL_POINT,
			    .frame =
				    click.code == CLICK_GRAPH ? graph->cells.items[cell].number : 0,
			    .time_ns = time_graph_time(graph, cell + is_last),
			    .place = ((double)cell + 0.5) / (double)graph->cells.len }
	};
}

bool timeline_is_at(int y, int x)
{
	return hotspot_at(y, x).code == CLICK_GRAPH || hotspot_at(y, x).code == CLICK_TIMELINE;
}

struct action timeline_wheel(const struct time_graph *graph, struct key key)
{
	struct request request =
		point_at(graph, (struct key){ CLICK_GRAPH, hotspot_at(key.y, key.x).which });

	request.travel.how = TRAVEL_ZOOM;
	request.travel.amount = key.code == WHEEL_UP ? 1 / WHEEL_ZOOM_STEP : WHEEL_ZOOM_STEP;
	return action_request(request);
}

struct action timeline_key(const struct timeline *timeline, const struct time_graph *graph,
			   struct key key)
{
	if (key.code == 'b' || key.code == '{')
		return travel(TRAVEL_STEP, key.code == '{' ? -LONG_STEP : -1);
	if (key.code == 'g')
		return action_dialog(DIALOG_TIME);
	if (key.code == 'E')
		return action_request((struct request){ .kind = REQUEST_SAVE_HISTORY });
	if (timeline->showing == SHOWING_LIVE)
		return IGNORED;
	switch (key.code) {
	case F_KEY(7):
		return travel(TRAVEL_STEP, -1);
	case 'f':
	case F_KEY(8):
		return travel(TRAVEL_STEP, 1);
	case '}':
		return travel(TRAVEL_STEP, LONG_STEP);
	case 'l':
	case 'L':
		return travel(TRAVEL_END, 0);
	case 'Z':
	case ' ':
		return travel(TRAVEL_PLAY, 0);
	case 's':
	case 'S':
		return travel(TRAVEL_SPEED, key.code == 's' ? 2 : 0.5);
	case 'j':
	case 'J':
		return travel(TRAVEL_PEAK, key.code == 'j' ? 1 : -1);
	case '!':
		return travel(TRAVEL_ALERT, 1);
	case 'G':
		return action_dialog(DIALOG_NAME);
	case '+':
	case '-':
		return travel(TRAVEL_ZOOM, key.code == '+' ? 1 / ZOOM_STEP : ZOOM_STEP);
	case '(':
	case ')':
		return travel(TRAVEL_START_TOTALS, key.code == '(');
	case CLICK_TIMELINE:
	case CLICK_GRAPH:
		return action_request(point_at(graph, key));
	case 'd':
		if (timeline->showing != SHOWING_RECORDING)
			return IGNORED;
		return action_say("This is a recording: s and S change its speed.");
	default:
		return IGNORED;
	}
}

static void draw_state(const struct timeline *timeline, struct pen *line)
{
	bool is_history = timeline->showing == SHOWING_HISTORY;
	bool at_end = !is_history && timeline->now_ns >= timeline->last_ns;

	pen_take(line, 1);
	pen_put(line, timeline->following ? STYLE_HEADER : STYLE_WARN_CELL,
		is_history            ? " REWIND "
		: timeline->following ? " STREAM "
				      : " REPLAY ");
	struct pen pen = pen_take(line, STATE_WIDTH);
	int from = pen.x;

	pen_printf(&pen, STYLE_STRONG, " %s",
		   timeline->following ? "live"
		   : timeline->playing ? "play"
		   : at_end            ? "end"
				       : "paused");
	if (!timeline->following && (timeline->playing || timeline->speed != 1))
		pen_printf(&pen, STYLE_PLAIN, timeline->speed < 1 ? " 1/%.3g" : " %.4gx",
			   timeline->speed < 1 ? 1 / timeline->speed : timeline->speed);
	hotspot_add(&pen, from, ' ', 0);
}

static struct cell figure_of(struct value value, int decimals, bool is_bytes)
{
	return is_bytes ? cell_of_bytes(value) : cell_of_value(value, decimals, FIGURE_WIDTH);
}

static void draw_figure(const struct shared_state *shared, struct pen *pen)
{
	const struct timeline *timeline = &shared->context->timeline;
	const struct plan *plan = shared->frame->plan;
	struct column_totals totals = { .frame = NULL };

	column_totals_take(&totals, shared->frame, timeline->memory_unread);
	struct cell cell = figure_of(column_total(&totals, timeline->column),
				     column_decimals(plan, timeline->column),
				     timeline->column.kind == REF_FIELD);

	column_totals_done(&totals);
	pen_printf(pen, STYLE_QUIET, "total %s ", plan_title_of(plan, timeline->column));
	pen_put_right(pen, STYLE_STRONG, cell.number, 0);
}

/* A note that does not fit is left out whole. */
static void draw_note(struct pen *pen, enum style style, const char *text)
{
	if (display_width(text) + 2 <= pen_room(pen))
		pen_printf(pen, style, "  %s", text);
}

static void draw_notes(const struct time_graph *graph, const struct timeline *timeline,
		       struct pen *pen)
{
	struct cell top = figure_of((struct value){ graph->ceiling, 1, PTOP_EXACT }, -1,
				    timeline->column.kind == REF_FIELD);
	char text[3 * MOMENT_SIZE], span[MOMENT_SIZE], whole[MOMENT_SIZE];

	if (timeline->work) {
		snprintf(text, sizeof(text), "%s %d%%", timeline->work,
			 (int)(100 * timeline->progress));
		draw_note(pen, STYLE_CAUTION, text);
	}
	snprintf(text, sizeof(text), "scale %s", top.number);
	draw_note(pen, STYLE_QUIET, text);
	format_duration(span, timeline->to_ns - timeline->from_ns);
	format_duration(whole, timeline->last_ns - timeline->first_ns);
	snprintf(text, sizeof(text), "%s of %s", span, whole);
	draw_note(pen, timeline->zoom_ns ? STYLE_ACCENT : STYLE_QUIET,
		  timeline->zoom_ns ? text : whole);
}

/* The title has the time of day. A recording of more than a day needs the date too. */
static void draw_place(const struct timeline *timeline, struct pen *line)
{
	bool is_history = timeline->showing == SHOWING_HISTORY;
	bool is_long = timeline->last_ns - timeline->first_ns > 86400 * NS_PER_S;
	bool is_wide = line->end >= WIDTH_FOR_DATES;
	char date[MOMENT_SIZE], span[MOMENT_SIZE], text[2 * MOMENT_SIZE + 4] = "";

	format_moment(date, timeline->now_ns, true);
	date[strcspn(date, " ")] = '\0';
	format_duration(span, is_history ? excess(timeline->last_ns, timeline->now_ns)
					 : excess(timeline->now_ns, timeline->first_ns));
	if (is_long || (is_wide && !is_history))
		text_append(text, sizeof(text), "  %s", date);
	if (!is_long || is_wide)
		text_append(text, sizeof(text), "  %c%s", is_history ? '-' : '+', span);
	struct pen rest = pen_take(line, pen_room(line) - display_width(text) - 1);

	pen_put_right(line, STYLE_STRONG, text, 0);
	*line = rest;
}

void timeline_draw(struct time_graph *graph, const struct shared_state *shared, struct area *area)
{
	const struct timeline *timeline = &shared->context->timeline;
	int height = area->height >= 36 ? 4 : area->height >= 19 ? 2 : area->height >= 12;
	struct pen pen = pen_in(area_take_top(area, 1), 0);
	struct area below = area_take_top(area, height + (area->height > 6));

	below.x++;
	below.width = MAX(below.width - 2, 0);
	time_graph_fill(graph, timeline, below.width, timeline->column.kind == REF_FIELD);
	draw_state(timeline, &pen);
	draw_place(timeline, &pen);
	draw_figure(shared, &pen);
	draw_notes(graph, timeline, &pen);
	time_graph_draw_bars(graph, timeline, area_take_top(&below, height));
	time_graph_draw_axis(graph, timeline, pen_in(below, 0));
}
