/* The lines below the table: the selected row in words, and the keys or a prompt. */
#include <curses.h>
#include <sys/param.h>

#include "tui/state.h"
#include "util/clock.h"
#include "util/text.h"
#include "util/utf8.h"
#include "view/moment.h"
#include "view/verdict.h"

#define MAX_MESSAGE_LINES 4

struct button {
	const char *key_name, *label;
	int key;
	int least_width; /* of a screen that has room for it */
};

#define F_KEY(number) SPECIAL(KEY_F(number))

static const struct button main_buttons[] = {
	{ "F1", "Help", F_KEY(1), 0 },
	{ "F3", "Search", F_KEY(3), 44 },
	{ "F4", "Filter", F_KEY(4), 54 },
	{ "F5", "Tree", F_KEY(5), 70 },
	{ "F6", "Sort", F_KEY(6), 62 },
	{ "Enter", "Inspect", '\r', 0 },
	{ "b", "Rewind", 'b', 79 },
	{ "Tab", "View", '\t', 97 },
	{ "H", "Threads", 'H', 117 },
	{ "u", "User", 'u', 131 },
	{ "i", "Idle", 'i', 137 },
	{ "F", "Follow", 'F', 145 },
	{ "Z", "Pause", 'Z', 105 },
	{ "R", "Reload", 'R', 153 },
	{ "F9", "Kill", F_KEY(9), 87 },
	{ "F10", "Quit", F_KEY(10), 0 },
	{ NULL, NULL, 0, 0 },
};
static const struct button detail_buttons[] = {
	{ "Esc", "Back", ESCAPE, 0 },
	{ "F1", "Help", F_KEY(1), 0 },
	{ "F6", "Sort", F_KEY(6), 50 },
	{ "Enter", "Functions", '\r', 0 },
	{ "Tab", "More counters", '\t', 76 },
	{ "b", "Rewind", 'b', 93 },
	{ "Z", "Pause", 'Z', 84 },
	{ "F9", "Kill", F_KEY(9), 58 },
	{ "F10", "Quit", F_KEY(10), 0 },
	{ NULL, NULL, 0, 0 },
};
static const struct button functions_buttons[] = {
	{ "Esc", "Close", ESCAPE, 0 },   { "F1", "Help", F_KEY(1), 52 },
	{ "Enter", "Callers", '\r', 0 }, { "Tab", "Event", '\t', 0 },
	{ "Z", "Pause", 'Z', 60 },       { "F9", "Kill", F_KEY(9), 68 },
	{ "F10", "Quit", F_KEY(10), 0 }, { NULL, NULL, 0, 0 },
};
static const struct button counters_buttons[] = {
	{ "F1", "Help", F_KEY(1), 0 },
	{ "Tab", "View", '\t', 0 },
	{ "PgDn", "More", SPECIAL(KEY_NPAGE), 0 },
	{ "F10", "Quit", F_KEY(10), 0 },
	{ NULL, NULL, 0, 0 },
};
static const struct button page_buttons[] = {
	{ "Esc", "Back", ESCAPE, 0 },
	{ "PgDn", "More", SPECIAL(KEY_NPAGE), 0 },
	{ NULL, NULL, 0, 0 },
};
static const struct button dialog_buttons[] = {
	{ "Enter", "Done", '\r', 0 },
	{ "Esc", "Cancel", ESCAPE, 0 },
	{ NULL, NULL, 0, 0 },
};
static const struct button search_buttons[] = {
	{ "F3", "Next", F_KEY(3), 0 },
	{ "Esc", "Cancel", ESCAPE, 0 },
	{ NULL, NULL, 0, 0 },
};
static const struct button confirm_buttons[] = {
	{ "y", "Send", 'y', 0 },
	{ "n", "Cancel", 'n', 0 },
	{ NULL, NULL, 0, 0 },
};

static void draw_buttons(struct tui *tui, struct pen *pen, const struct button *buttons)
{
	for (; buttons->label; buttons++) {
		int from = pen->x;

		/* A CPU's drill-down has no functions. */
		if (pen->end < buttons->least_width ||
		    (buttons->key == '\r' && tui->mode == BROWSING && tui->inspected &&
		     !tui->detail.options.process_id))
			continue;
		pen_put(pen, STYLE_STRONG, buttons->key_name);
		pen_printf(pen, STYLE_BUTTON, " %s", buttons->label);
		add_hotspot(tui, pen, from, buttons->key, 0);
		pen_take(pen, 1);
	}
}

static void draw_travel_buttons(struct tui *tui, struct pen *pen)
{
	const struct button buttons[] = {
		{ "F1", "Help", F_KEY(1), 64 },
		{ "b", "Back", 'b', 0 },
		{ "f", "Forward", 'f', 0 },
		{ "Space", tui->context->timeline.playing ? "Pause" : "Play", ' ', 47 },
		{ "s", "Faster", 's', 89 },
		{ "S", "Slower", 'S', 98 },
		{ "g", "Go to", 'g', 56 },
		{ "l", showing(tui) == SHOWING_HISTORY ? "Live" : "Last", 'l', 0 },
		tui->inspected ? (struct button){ "Esc", "Close", ESCAPE, 78 }
			       : (struct button){ "Enter", "Inspect", '\r', 78 },
		{ "Tab", tui->inspected ? "More" : "View", '\t', 107 },
		{ "F3", "Search", F_KEY(3), 117 },
		{ "F4", "Filter", F_KEY(4), 127 },
		{ "F5", "Tree", F_KEY(5), 143 },
		{ "F6", "Sort", F_KEY(6), 135 },
		{ "F10", "Quit", F_KEY(10), 0 },
		{ NULL, NULL, 0, 0 },
	};

	draw_buttons(tui, pen, buttons);
}

static void draw_prompt(struct tui *tui, struct pen *pen, const char *label)
{
	draw_buttons(tui, pen, tui->mode == TYPING_SEARCH ? search_buttons : dialog_buttons);
	pen_printf(pen, STYLE_STRONG, " %s: ", label);
	pen_put(pen, tui->search_failed ? STYLE_DANGER : STYLE_PLAIN, tui->input);
	pen_put(pen, STYLE_SELECTED, " ");
	pen_put(pen, STYLE_QUIET, tui->search_failed ? " not found" : "");
}

static void draw_keys(struct tui *tui, struct pen pen)
{
	switch (tui->mode) {
	case BROWSING:
		if (showing(tui) != SHOWING_LIVE)
			draw_travel_buttons(tui, &pen);
		else
			draw_buttons(tui, &pen,
				     functions_are_open(tui)    ? functions_buttons
				     : tui->inspected           ? detail_buttons
				     : tui->tab == TAB_COUNTERS ? counters_buttons
								: main_buttons);
		break;
	case TYPING_SEARCH:
		draw_prompt(tui, &pen, "Search");
		break;
	case TYPING_FILTER:
		draw_prompt(tui, &pen, "Filter");
		break;
	case TYPING_DELAY:
		draw_prompt(tui, &pen, "Interval in seconds");
		break;
	case TYPING_TIME:
		draw_prompt(tui, &pen, "Go to (14:05:30, -5m, +30s, start)");
		break;
	case CONFIRMING_SIGNAL:
		pen_printf(&pen, STYLE_BAD_CELL, " Send %s to %d (%s)? ", tui->signal.signal_name,
			   tui->signal.pid, tui->signal.name);
		pen_take(&pen, 1);
		draw_buttons(tui, &pen, confirm_buttons);
		break;
	default:
		draw_buttons(tui, &pen, tui->mode == READING_PAGE ? page_buttons : dialog_buttons);
	}
}

static void draw_message(const struct tui *tui, struct area *area)
{
	struct page message = { 0 };

	page_add(&message, TONE_PLAIN, "%s", tui->message);
	struct page wrapped = page_wrap(&message, area->width - 2, true);
	struct area block = area_take_bottom(area, (int)MIN(wrapped.lines.len, MAX_MESSAGE_LINES));

	for (int i = 0; i < block.height; i++) {
		struct pen pen = pen_in(block, i);
		enum style style = tui->message_is_error ? STYLE_BAD_CELL : STYLE_STRONG;

		pen_printf(&pen, style, " %s", wrapped.lines.items[i].text);
		pen_pad(&pen, style, pen_room(&pen));
	}
	page_done(&wrapped);
	page_done(&message);
}

/* The settings that hide or hold rows, which would otherwise be easy to forget. */
static void describe_settings(const struct tui *tui, const struct table *table, char *text,
			      size_t size)
{
	const struct view_options *options = &table->options;
	char span[MOMENT_SIZE];

	if (options->totals)
		text_append(text, size, " [totals by %s]",
			    options->totals == TOTALS_BY_NAME ? "name" : "subtree");
	/* After a jump they do not reach back to the start. */
	format_duration(span, tui->frame->totals_ns);
	if (options->totals && showing(tui) != SHOWING_LIVE)
		text_append(text, size, " [over %s]", span);
	if (*options->cgroup)
		text_append(text, size, " [in %.30s]",
			    options->cgroup + excess(strlen(options->cgroup), 30));
	if (*options->filter)
		text_append(text, size, " [filter: %s]", options->filter);
	text_append(text, size, "%s%s%s%s", options->one_user ? " [one user]" : "",
		    options->hide_idle ? " [no idle]" : "",
		    options->hide_kernel ? " [no kernel]" : "",
		    table->following ? " [following]" : "");
}

static void draw_verdict(struct tui *tui, struct pen pen)
{
	const struct table *table = active_table(tui);
	const struct row *row = table_row(table);
	char settings[256] = "";
	char text[512] = "";

	describe_settings(tui, table, settings, sizeof(settings));
	enum alert alert = row ? verdict_write(text, sizeof(text), tui->frame, row) : ALERT_NONE;
	struct pen words = pen_take(&pen, pen_room(&pen) - display_width(settings));

	for (char *clause;
	     display_width(text) >= pen_room(&words) && (clause = strrchr(text, ';'));)
		*clause = '\0';
	pen_printf(&words, alert ? STYLE_STRONG : STYLE_PLAIN, " %.*s",
		   (int)display_wrap(text, pen_room(&words) - 1), text);
	pen_put(&pen, STYLE_ACCENT, settings);
}

/* In full, since the pane's columns may have cut it. */
static void draw_function(const struct tui *tui, struct pen pen)
{
	const struct function *function = functions_selected(tui);

	if (!function)
		return;
	pen_take(&pen, 1);
	pen_put(&pen, STYLE_PLAIN, function->symbol);
	pen_put(&pen, STYLE_QUIET, " in ");
	pen_put(&pen, STYLE_QUIET, function->object);
}

void footer_draw(struct tui *tui, struct area *area)
{
	if (area->height > 3 || tui->mode != BROWSING)
		draw_keys(tui, pen_in(area_take_bottom(area, 1), 0));
	if (*tui->message)
		draw_message(tui, area);
	else if (area->height > 10 && tui->mode != READING_PAGE && functions_are_open(tui))
		draw_function(tui, pen_in(area_take_bottom(area, 1), 0));
	else if (area->height > 6 && tui->mode != READING_PAGE && tui->tab != TAB_COUNTERS)
		draw_verdict(tui, pen_in(area_take_bottom(area, 1), 0));
}
