#include "tui/widgets/footer.h"

#include <sys/param.h>

#include "util/clock.h"
#include "util/text.h"
#include "util/utf8.h"
#include "view/moment.h"
#include "view/verdict.h"

#define MAX_MESSAGE_LINES 4

void footer_draw_buttons(const struct button *buttons, struct pen *pen)
{
	for (; buttons->label; buttons++) {
		int from = pen->x;

		if (pen->end < buttons->least_width)
			continue;
		pen_put(pen, STYLE_STRONG, buttons->key_name);
		pen_printf(pen, STYLE_BUTTON, " %s", buttons->label);
		hotspot_add(pen, from, buttons->key, 0);
		pen_take(pen, 1);
	}
}

void footer_draw_travel_buttons(const struct timeline *timeline, bool inspecting, struct pen *pen)
{
	const struct button buttons[] = {
		{ "F1", "Help", F_KEY(1), 64 },
		{ "b", "Back", 'b', 0 },
		{ "f", "Forward", 'f', 0 },
		{ "Space", timeline->playing ? "Pause" : "Play", ' ', 47 },
		{ "s", "Faster", 's', 89 },
		{ "S", "Slower", 'S', 98 },
		{ "g", "Go to", 'g', 56 },
		{ "l", timeline->showing == SHOWING_HISTORY ? "Live" : "Last", 'l', 0 },
		inspecting ? (struct button){ "Esc", "Close", ESCAPE, 78 }
			   : (struct button){ "Enter", "Inspect", '\r', 78 },
		{ "Tab", inspecting ? "More" : "View", '\t', 107 },
		{ "F3", "Search", F_KEY(3), 117 },
		{ "F4", "Filter", F_KEY(4), 127 },
		{ "F5", "Tree", F_KEY(5), 143 },
		{ "F6", "Sort", F_KEY(6), 135 },
		{ "F10", "Quit", F_KEY(10), 0 },
		{ 0 },
	};

	footer_draw_buttons(buttons, pen);
}

void footer_draw_message(const char *text, bool is_error, struct area *area)
{
	struct page message = { 0 };

	page_add(&message, TONE_PLAIN, "%s", text);
	struct page wrapped = page_wrap(&message, area->width - 2, true);
	struct area block = area_take_bottom(area, (int)MIN(wrapped.lines.len, MAX_MESSAGE_LINES));

	for (int i = 0; i < block.height; i++) {
		struct pen pen = pen_in(block, i);
		enum style style = is_error ? STYLE_BAD_CELL : STYLE_STRONG;

		pen_printf(&pen, style, " %s", wrapped.lines.items[i].text);
		pen_pad(&pen, style, pen_room(&pen));
	}
	page_done(&wrapped);
	page_done(&message);
}

/* Lists the settings that hide or follow rows, because they are easy to forget. */
static void describe_settings(const struct shared_state *shared, const struct table *table,
			      char *text, size_t size)
{
	const struct view_options *options = &table->options;
	char span[MOMENT_SIZE];

	if (options->totals)
		text_append(text, size, " [totals by %s]",
			    options->totals == TOTALS_BY_NAME ? "name" : "subtree");
	/* After a jump, the totals do not reach back to the start, so their span is shown. */
	format_duration(span, shared->frame->totals_ns);
	if (options->totals && showing(shared) != SHOWING_LIVE)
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

void footer_draw_verdict(const struct shared_state *shared, const struct table *table,
			 struct pen pen)
{
	const struct row *row = table_row(table);
	char settings[256] = "";
	char text[512] = "";

	describe_settings(shared, table, settings, sizeof(settings));
	enum alert alert = row ? verdict_write(text, sizeof(text), shared->frame, row) : ALERT_NONE;
	struct pen words = pen_take(&pen, pen_room(&pen) - display_width(settings));

	for (char *clause;
	     display_width(text) >= pen_room(&words) && (clause = strrchr(text, ';'));)
		*clause = '\0';
	pen_printf(&words, alert ? STYLE_STRONG : STYLE_PLAIN, " %.*s",
		   (int)display_wrap(text, pen_room(&words) - 1), text);
	pen_put(&pen, STYLE_ACCENT, settings);
}
