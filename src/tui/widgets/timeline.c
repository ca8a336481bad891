#include "tui/widgets/timeline.h"

#include <math.h>
#include <sys/param.h>

#include "util/clock.h"
#include "util/utf8.h"
#include "view/moment.h"

#define LONG_STEP 30
#define STATE_WIDTH 12
#define PLACE_WIDTH 9
#define WIDTH_FOR_TIMES 60
#define WIDTH_FOR_DATES 140

static struct action travel(enum travel how, double amount)
{
	return action_request(
		(struct request){ REQUEST_TRAVEL, .travel = { .how = how, .amount = amount } });
}

struct action timeline_key(const struct timeline *timeline, int bar_width, struct key key)
{
	if (key.code == 'b' || key.code == '{')
		return travel(TRAVEL_STEP, key.code == '{' ? -LONG_STEP : -1);
	if (key.code == 'g')
		return action_dialog(DIALOG_TIME);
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
	case CLICK_TIMELINE:
		return travel(TRAVEL_SHARE, (double)key.which / MAX(bar_width - 1, 1));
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

static int draw_bar(const struct timeline *timeline, struct pen pen)
{
	const struct glyphs *glyphs = theme_glyphs();
	uint64_t span = excess(timeline->last_ns, timeline->first_ns);
	double share =
		span ? (double)excess(timeline->now_ns, timeline->first_ns) / (double)span : 1;
	int width = pen_room(&pen);
	long knob = lround(fmin(share, 1) * (width - 1));

	for (int cell = 0; cell < width; cell++) {
		pen_put(&pen,
			cell == knob  ? STYLE_STRONG
			: cell < knob ? STYLE_ACCENT
				      : STYLE_QUIET,
			cell == knob  ? glyphs->knob
			: cell < knob ? glyphs->played
				      : glyphs->edge);
		hotspot_add(&pen, pen.x - 1, CLICK_TIMELINE, (size_t)cell);
	}
	return width;
}

int timeline_draw(const struct timeline *timeline, struct area *area)
{
	bool is_history = timeline->showing == SHOWING_HISTORY;
	bool with_date = !is_history && area->width >= WIDTH_FOR_DATES;
	struct pen pen = pen_in(area_take_top(area, 1), 0);
	char first[MOMENT_SIZE], last[MOMENT_SIZE], place[MOMENT_SIZE + 1];

	draw_state(timeline, &pen);
	if (area->width < WIDTH_FOR_TIMES)
		return draw_bar(timeline, pen_take(&pen, pen_room(&pen) - 1));
	format_moment(first, timeline->first_ns, with_date);
	format_moment(last, timeline->last_ns, with_date);
	*place = is_history ? '-' : '+';
	format_duration(place + 1, is_history ? excess(timeline->last_ns, timeline->now_ns)
					      : excess(timeline->now_ns, timeline->first_ns));
	pen_printf(&pen, STYLE_QUIET, " %s ", first);
	int width = draw_bar(
		timeline, pen_take(&pen, pen_room(&pen) - display_width(last) - PLACE_WIDTH - 2));

	pen_printf(&pen, STYLE_QUIET, " %s", last);
	pen_put_right(&pen, STYLE_STRONG, place, PLACE_WIDTH);
	return width;
}
