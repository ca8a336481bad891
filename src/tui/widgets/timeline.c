/* The line that shows where a past frame lies, and the keys that move along it. */
#include <curses.h>
#include <math.h>
#include <sys/param.h>

#include "tui/state.h"
#include "util/clock.h"
#include "util/utf8.h"
#include "view/moment.h"

#define LONG_STEP 30
#define STATE_WIDTH 12
#define PLACE_WIDTH 9
#define WIDTH_FOR_TIMES 60
#define WIDTH_FOR_DATES 140

static struct request travel(enum travel how, double amount)
{
	return (struct request){ REQUEST_TRAVEL, .travel = { how, amount } };
}

/* Keys that mean nothing while the screen is live, or something else. */
static struct request key_in_the_past(struct tui *tui, int key, size_t which)
{
	switch (key) {
	case 'f':
	case SPECIAL(KEY_F(8)):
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
		return travel(TRAVEL_SPEED, key == 's' ? 2 : 0.5);
	case CLICK_TIMELINE:
		return travel(TRAVEL_SHARE, (double)which / MAX(tui->timeline_width - 1, 1));
	case 'd':
	case 'k':
	case SPECIAL(KEY_F(9)):
		if (showing(tui) != SHOWING_RECORDING)
			break;
		tui_say(tui, false, "This is a recording: %s.",
			key == 'd' ? "s and S change its speed" : "its processes take no signals");
		return (struct request){ .kind = REQUEST_REDRAW };
	default:
		break;
	}
	return (struct request){ .kind = REQUEST_NONE };
}

struct request timeline_key(struct tui *tui, int key, size_t which)
{
	if (key == 'b' || key == SPECIAL(KEY_F(7)) || key == '{')
		return travel(TRAVEL_STEP, key == '{' ? -LONG_STEP : -1);
	if (key == 'g') {
		dialog_open(tui, TYPING_TIME);
		return (struct request){ .kind = REQUEST_REDRAW };
	}
	return showing(tui) == SHOWING_LIVE ? (struct request){ .kind = REQUEST_NONE }
					    : key_in_the_past(tui, key, which);
}

static void draw_state(struct tui *tui, struct pen *line)
{
	const struct timeline *timeline = &tui->context->timeline;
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
	add_hotspot(tui, &pen, from, ' ', 0);
}

static void draw_bar(struct tui *tui, struct pen pen)
{
	const struct timeline *timeline = &tui->context->timeline;
	const struct glyphs *glyphs = theme_glyphs();
	uint64_t span = excess(timeline->last_ns, timeline->first_ns);
	double share =
		span ? (double)excess(timeline->now_ns, timeline->first_ns) / (double)span : 1;
	int width = pen_room(&pen);
	long knob = lround(fmin(share, 1) * (width - 1));

	tui->timeline_width = width;
	for (int cell = 0; cell < width; cell++) {
		pen_put(&pen,
			cell == knob  ? STYLE_STRONG
			: cell < knob ? STYLE_ACCENT
				      : STYLE_QUIET,
			cell == knob  ? glyphs->knob
			: cell < knob ? glyphs->played
				      : glyphs->edge);
		add_hotspot(tui, &pen, pen.x - 1, CLICK_TIMELINE, (size_t)cell);
	}
}

void timeline_draw(struct tui *tui, struct area *area)
{
	const struct timeline *timeline = &tui->context->timeline;
	bool is_history = timeline->showing == SHOWING_HISTORY;
	bool with_date = !is_history && area->width >= WIDTH_FOR_DATES;
	struct pen pen = pen_in(area_take_top(area, 1), 0);
	char first[MOMENT_SIZE], last[MOMENT_SIZE], place[MOMENT_SIZE + 1];

	draw_state(tui, &pen);
	if (area->width < WIDTH_FOR_TIMES) {
		draw_bar(tui, pen_take(&pen, pen_room(&pen) - 1));
		return;
	}
	format_moment(first, timeline->first_ns, with_date);
	format_moment(last, timeline->last_ns, with_date);
	*place = is_history ? '-' : '+';
	format_duration(place + 1, is_history ? excess(timeline->last_ns, timeline->now_ns)
					      : excess(timeline->now_ns, timeline->first_ns));
	pen_printf(&pen, STYLE_QUIET, " %s ", first);
	draw_bar(tui, pen_take(&pen, pen_room(&pen) - display_width(last) - PLACE_WIDTH - 2));
	pen_printf(&pen, STYLE_QUIET, " %s", last);
	pen_put_right(&pen, STYLE_STRONG, place, PLACE_WIDTH);
}
