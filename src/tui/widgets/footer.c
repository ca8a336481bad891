#include "tui/widgets/footer.h"

#include <limits.h>
#include <sys/param.h>

#include "util/clock.h"
#include "util/text.h"
#include "util/utf8.h"
#include "view/moment.h"
#include "view/verdict.h"

#define MAX_MESSAGE_LINES 4
#define MOST_BUTTONS 32

static bool applies(const struct button *button, const struct table *table)
{
	const struct view_options *options = table ? &table->options : NULL;
	bool can_be_narrowed = options && options->scope == SCOPE_TASK && !options->process_id;

	switch (button->key) {
	case F_KEY(3):
	case F_KEY(6):
	case 'F':
		return table;
	case F_KEY(4):
		return can_be_narrowed;
	case 'i':
		return can_be_narrowed && !options->totals;
	case 'u':
	case 'H':
	case F_KEY(5):
		return can_be_narrowed && view_lists_tasks(options) && !options->members_of;
	case 'T':
		return can_be_narrowed && !options->cgroups;
	case 'a':
	case 'c':
	case F_KEY(7):
	case F_KEY(8):
	case F_KEY(9):
		return options && view_lists_tasks(options);
	default:
		return true;
	}
}

static int width_below(const struct button *buttons, int rank)
{
	int width = -1;

	for (; buttons->label; buttons++)
		if (buttons->rank < rank && buttons->key != NO_KEY)
			width += (int)(strlen(buttons->key_name) + strlen(buttons->label)) + 2;
	return width;
}

void footer_draw_buttons(const struct button *buttons, struct pen *pen)
{
	int first_left_out = INT_MAX;

	for (const struct button *button = buttons; button->label; button++)
		if (button->rank && button->rank < first_left_out &&
		    width_below(buttons, button->rank + 1) > pen_room(pen))
			first_left_out = button->rank;
	for (; buttons->label; buttons++) {
		int from = pen->x;

		if (buttons->rank >= first_left_out || buttons->key == NO_KEY)
			continue;
		pen_put(pen, STYLE_STRONG, buttons->key_name);
		pen_pad(pen, STYLE_BUTTON, 1);
		pen_put(pen, STYLE_BUTTON, buttons->label);
		hotspot_add(pen, from, buttons->key, 0);
		pen_take(pen, 1);
	}
}

void footer_draw_buttons_for(const struct button *buttons, const struct table *table,
			     struct pen *pen)
{
	struct button kept[MOST_BUTTONS + 1];
	size_t count = 0;

	for (; buttons->label && count < MOST_BUTTONS; buttons++)
		if (applies(buttons, table))
			kept[count++] = *buttons;
	kept[count] = (struct button){ 0 };
	footer_draw_buttons(kept, pen);
}

void footer_draw_travel_buttons(const struct timeline *timeline, const struct table *table,
				bool inspecting, struct pen *pen)
{
	const struct button buttons[] = {
		{ "F1", "Help", F_KEY(1), 64 },
		{ "b", "Back", 'b', 0 },
		{ "f", "Forward", 'f', 0 },
		{ "Space", timeline->playing ? "Pause" : "Play", ' ', 47 },
		{ "j", "Peak", 'j', 50 },
		{ "+", "Zoom", '+', 58 },
		{ "!", "Alert", '!', 82 },
		{ "G", "Next run", 'G', 100 },
		{ "g", "Go to", 'g', 56 },
		{ "s", "Faster", 's', 89 },
		{ "S", "Slower", 'S', 120 },
		{ "E", "Save", timeline->showing == SHOWING_HISTORY ? 'E' : NO_KEY, 80 },
		{ "l", timeline->showing == SHOWING_HISTORY ? "Live" : "Last", 'l', 0 },
		{ "Esc", "Close", inspecting ? ESCAPE : NO_KEY, 78 },
		/* A process's threads lead only to functions, which the past lacks. */
		{ "Enter", "Open", table && !table->options.process_id ? '\r' : NO_KEY, 78 },
		{ "Tab", "View", inspecting ? NO_KEY : '\t', 107 },
		{ "F3", "Search", F_KEY(3), 117 },
		{ "F4", "Filter", F_KEY(4), 127 },
		{ "F5", "Tree", F_KEY(5), 143 },
		{ "F6", "Sort", F_KEY(6), 135 },
		{ "F10", "Quit", F_KEY(10), 0 },
		{ 0 },
	};

	footer_draw_buttons_for(buttons, table, pen);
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
			    options->totals == TOTALS_BY_NAME      ? "name"
			    : options->totals == TOTALS_BY_SUBTREE ? "subtree"
								   : "process");
	if (options->totals && showing(shared) != SHOWING_LIVE) {
		char from[MOMENT_SIZE];

		format_duration(span, shared->frame->totals_ns);
		format_moment(from, shared->context->timeline.totals_from_ns, false);
		text_append(text, size, " [over %s from %s]", span, from);
	}
	if (*options->cgroup)
		text_append(text, size, " [in %.30s]",
			    options->cgroup + excess(strlen(options->cgroup), 30));
	if (*options->filter)
		text_append(text, size, " [filter: %s]", options->filter);
	const struct task *first =
		table->listing.lines.len ? table->listing.lines.items->row->task : NULL;

	/* Totals and cgroups hold the work of every user, whoever is chosen. */
	if (options->one_user && view_lists_tasks(options))
		text_append(text, size, " [%s%.32s]", first ? "user " : "one user",
			    first ? first->process->info.user : "");
	else if (options->one_user && options->totals && options->totals != TOTALS_BY_PROCESS)
		text_append(text, size, " [all users]");
	if (table->tags && table->tags->ids.len && view_lists_tasks(options))
		text_append(text, size, " [%zu tagged]", table->tags->ids.len);
	text_append(text, size, "%s%s%s", options->hide_idle ? " [no idle]" : "",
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
