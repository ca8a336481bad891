/* The list of the alerts that fired, and the Functions pane for the profile that one of them took.
 */
#include "tui/pages/alerts.h"

#include <inttypes.h>
#include <sys/param.h>

#include "output/json.h"
#include "tui/widgets/functions_pane.h"
#include "tui/widgets/pane_rows.h"
#include "tui/widgets/profile_heading.h"
#include "util/clock.h"
#include "util/utf8.h"
#include "view/cell.h"
#include "view/firing_text.h"
#include "view/moment.h"
#include "view/profile_text.h"

#define WIDEST_NAME 20
#define WIDEST_SUBJECT 32
#define VALUE_WIDTH 7
#define ONE_DAY (86400 * NS_PER_S)

struct alerts {
	size_t cursor; /* The newest alert is line 0. */
	struct firing
		selected; /* It keeps the cursor as alerts come. Its name is NULL if none does. */
	struct scroller scroller;
	struct profile *profile; /* of the selected alert, while its pane is open */
	struct functions_pane pane;
	bool shows_all_notes;
	bool only_for_profile; /* so closing the pane closes the page */
	bool leaving;
	char time[NUMBER_TEXT_SIZE]; /* to travel to */
};

#define LAST_BUTTONS                     \
	{ "F10", "Quit", F_KEY(10), 0 }, \
	{                                \
		0                        \
	}

static const struct button list_buttons[] = { { "Esc", "Back", ESCAPE, 0 },
					      { "Enter", "Functions", '\r', 0 },
					      { "g", "Go to that moment", 'g', 0 },
					      LAST_BUTTONS };
static const struct button pane_buttons[] = { { "Esc", "Back", ESCAPE, 0 },
					      { "l", "List", 'l', 0 },
					      { "f", "Flame", 'f', 0 },
					      { "t", "Tree", 't', 0 },
					      { "/", "Search", '/', 0 },
					      { "K", "Kernel", 'K', 0 },
					      LAST_BUTTONS };

static const struct logged_alert *alert_on_line(const struct alert_log *log, size_t line)
{
	return line < log->alerts.len ? &log->alerts.items[log->alerts.len - 1 - line] : NULL;
}

static void select_alert(struct alerts *page, const struct logged_alert *alert)
{
	firing_done(&page->selected);
	page->selected =
		alert ? firing_copy(&alert->kept.firing) : (struct firing){ .alert = NULL };
}

static const struct logged_alert *follow_selection(struct alerts *page, const struct alert_log *log)
{
	const struct logged_alert *found =
		page->selected.alert ? alert_log_find(log, &page->selected) : NULL;

	page->cursor = found ? log->alerts.len - 1 - (size_t)(found - log->alerts.items) : 0;
	return alert_on_line(log, page->cursor);
}

static struct action open_profile(struct alerts *page, const struct alert_log *log,
				  const struct logged_alert *alert)
{
	select_alert(page, alert);
	page->profile = alert_log_load(log, alert);
	if (!page->profile)
		return action_say("Its profile is damaged, or no longer in the recording.");
	functions_start_afresh(&page->pane);
	functions_set_profile(&page->pane, page->profile);
	return HANDLED;
}

static void close_profile(struct alerts *page)
{
	functions_set_profile(&page->pane, NULL);
	profile_free(page->profile);
	page->profile = NULL;
}

struct action kept_profile_action(const struct shared_state *shared, const struct row *row)
{
	if (!alert_log_nearest_profile(&shared->context->alerts, row,
				       shared->frame->summary.time_ns))
		return action_say("Functions are sampled live, and are not in a recording, except "
				  "where an alert took a profile. A lists the alerts.");
	return (struct action){ ACTION_OPEN, .page = PAGE_ALERTS, .row = row,
				.opening = OPENING_KEPT_PROFILE };
}

static void alerts_open(void *state, const struct page_subject *subject)
{
	struct alerts *page = state;
	const struct alert_log *log = &subject->shared->context->alerts;

	if (subject->opening != OPENING_KEPT_PROFILE)
		return;
	open_profile(page, log,
		     alert_log_nearest_profile(log, subject->row,
					       subject->shared->frame->summary.time_ns));
	page->only_for_profile = page->profile;
}

static void alerts_done(void *state)
{
	struct alerts *page = state;

	functions_done(&page->pane);
	profile_free(page->profile);
	firing_done(&page->selected);
}

static struct page_status alerts_status(void *state)
{
	return (struct page_status){ .buttons = ((struct alerts *)state)->profile ? pane_buttons
										  : list_buttons };
}

static struct action alerts_update(void *state, const struct shared_state *shared)
{
	(void)shared;
	return ((struct alerts *)state)->leaving ? (struct action){ .kind = ACTION_CLOSE }
						 : HANDLED;
}

static struct action go_to_moment(struct alerts *page, const struct logged_alert *alert)
{
	format_seconds(page->time, alert->kept.firing.time_ns, 3);
	page->leaving = true;
	return action_request((struct request){
		REQUEST_TRAVEL, .travel = { .how = TRAVEL_TIME, .time = page->time } });
}

static const char *profile_state(const struct logged_alert *alert)
{
	if (alert->kept.summary)
		return alert->kept.summary;
	return alert->kept.firing.profiled ? "(not finished)" : "";
}

static struct action enter(struct alerts *page, const struct alert_log *log,
			   const struct logged_alert *alert)
{
	if (logged_alert_has_profile(alert))
		return open_profile(page, log, alert);
	if (alert->kept.summary)
		return action_say("Its profile failed, or is too old to be kept in memory.");
	return action_say(
		alert->kept.firing.profiled
			? "Its profile has not been finished."
			: "It took no profile. That needs \"profile = 2s\" in its rule, and is skipped for "
			  "ptop itself, for a process that has ended, and past the rate limit.");
}

static struct action list_key(struct alerts *page, const struct alert_log *log, struct key key)
{
	const struct logged_alert *alert = follow_selection(page, log);
	long step = key_movement(key.code, page->scroller.height);

	if (key.code == ESCAPE || key.code == 'A' || key.code == SPECIAL(KEY_BACKSPACE))
		return (struct action){ .kind = ACTION_CLOSE };
	if (!alert)
		return HANDLED;
	if (key.code == '\r' || key.code == 'x' ||
	    (key.code == CLICK_LINE && key.which == page->cursor))
		return enter(page, log, alert);
	if (key.code == 'g')
		return go_to_moment(page, alert);
	if (key.code == CLICK_LINE)
		select_alert(page, alert_on_line(log, key.which));
	else if (step < 0)
		select_alert(page, alert_on_line(log, excess(page->cursor, -(size_t)step)));
	else if (step > 0)
		select_alert(page, alert_on_line(log, MIN(page->cursor + (size_t)step,
							  log->alerts.len - 1)));
	return HANDLED;
}

static struct action pane_key(struct alerts *page, struct key key)
{
	if (key.code == '\r' && !page->pane.typing)
		return action_say("An alert's profile keeps functions, but not their source.");
	struct action action = functions_key(&page->pane, key);

	if (action.kind != ACTION_IGNORED)
		return action;
	if (key.code == 'm')
		page->shows_all_notes = !page->shows_all_notes;
	if (key.code != ESCAPE && key.code != SPECIAL(KEY_BACKSPACE))
		return HANDLED;
	close_profile(page);
	return page->only_for_profile ? (struct action){ .kind = ACTION_CLOSE } : HANDLED;
}

/* Other keys would act on what this page hides. */
static struct action alerts_key(void *state, const struct shared_state *shared, struct key key)
{
	struct alerts *page = state;

	if (key.code == F_KEY(10) || key.code == F_KEY(1) || key.code == CONTROL('l') ||
	    (key.code == 'q' && !page->pane.typing))
		return IGNORED;
	return page->profile ? pane_key(page, key) : list_key(page, &shared->context->alerts, key);
}

struct widths {
	int time, name, subject;
};

static struct widths measure(const struct alert_log *log, size_t top, int lines, uint64_t now)
{
	struct widths widths = { (int)strlen("00:00:00"), (int)strlen("ALERT"),
				 (int)strlen("ROW") };
	const struct logged_alert *alert;
	char subject[FIRING_SUBJECT_SIZE];

	for (int i = 0; i < lines && (alert = alert_on_line(log, top + (size_t)i)); i++) {
		const struct firing *firing = &alert->kept.firing;

		firing_subject(firing, subject);
		widths.name = MAX(widths.name, MIN(display_width(firing->alert), WIDEST_NAME));
		widths.subject = MAX(widths.subject, MIN(display_width(subject), WIDEST_SUBJECT));
		if (excess(now, firing->time_ns) + excess(firing->time_ns, now) > ONE_DAY / 2)
			widths.time = (int)strlen("2000-01-01 00:00:00");
	}
	return widths;
}

static void draw_cell(struct pen *pen, enum style style, const char *text, int width)
{
	struct pen cell = pen_take(pen, width + 2);

	pen_take(&cell, 1);
	cell.end = MIN(cell.end, cell.x + width);
	pen_put(&cell, style, text);
}

static void draw_line(struct pen pen, enum style style, struct widths widths,
		      const char *const texts[5])
{
	struct pen whole = pen;

	pen_pad(&whole, style, pen_room(&whole));
	draw_cell(&pen, style, texts[0], widths.time);
	draw_cell(&pen, style, texts[1], widths.name);
	draw_cell(&pen, style, texts[2], widths.subject);
	pen_put_right(&pen, style, texts[3], VALUE_WIDTH);
	pen_printf(&pen, style, "  %s", texts[4]);
}

static void draw_alert(const struct logged_alert *alert, struct pen pen, enum style style,
		       struct widths widths)
{
	const struct firing *firing = &alert->kept.firing;
	struct cell value = firing_value(firing, VALUE_WIDTH);
	char time[MOMENT_SIZE], subject[FIRING_SUBJECT_SIZE], more[CELL_SIZE] = "";

	format_moment(time, firing->time_ns, widths.time > (int)strlen("00:00:00"));
	firing_subject(firing, subject);
	if (firing->left_out)
		snprintf(more, sizeof(more), "(and %" PRIu64 " more rows)", firing->left_out);
	draw_line(pen, style, widths,
		  (const char *const[]){ time, firing->alert, subject, cell_text(&value),
					 *more ? more : profile_state(alert) });
}

static void draw_title(const struct alert_log *log, struct pen pen)
{
	pen_printf(&pen, STYLE_STRONG, " %zu alert%s fired", log->alerts.len,
		   log->alerts.len == 1 ? "" : "s");
	if (log->dropped)
		pen_printf(&pen, STYLE_PLAIN, ", after %" PRIu64 " that are no longer listed",
			   log->dropped);
	if (log->searching)
		pen_put(&pen, STYLE_CAUTION, " so far. Searching the recording...");
	else if (log->rules)
		pen_printf(&pen, STYLE_QUIET, " (%zu rule%s in force)", log->rules,
			   log->rules == 1 ? "" : "s");
}

static void draw_list(struct alerts *page, const struct shared_state *shared, struct area area)
{
	const struct alert_log *log = &shared->context->alerts;
	struct page notes = { 0 };

	follow_selection(page, log);
	draw_title(log, pen_in(area_take_top(&area, 1), 0));
	if (*log->trouble.text)
		page_add(&notes, TONE_PLAIN, "%s", log->trouble.text);
	if (!log->alerts.len && !log->rules && !log->searching)
		page_add(&notes, TONE_PLAIN, "%s",
			 log->recording
				 ? "To try rules on this recording, give --config FILE."
				 : "No rule is switched on. Put the lines \"[alert spinning]\" and "
				   "\"enabled = yes\" in ~/.config/ptop/ptop.ini, and press R. "
				   "`ptop config` shows the other rules that are built in.");
	profile_draw_notes(&notes, true, &area);
	page_done(&notes);
	struct pen titles = pen_in(area_take_top(&area, log->alerts.len > 0), 0);

	scroller_follow(&page->scroller, page->cursor, log->alerts.len, area.height);
	struct widths widths =
		measure(log, page->scroller.top, area.height, shared->frame->summary.time_ns);

	draw_line(titles, STYLE_HEADER, widths,
		  (const char *const[]){ "TIME", "ALERT", "ROW", "VALUE", "PROFILE" });
	for (int i = 0; i < area.height; i++) {
		size_t line = page->scroller.top + (size_t)i;
		struct pen pen = pen_in(area, i), end = pen;

		if (!alert_on_line(log, line))
			break;
		draw_alert(alert_on_line(log, line), pen,
			   line == page->cursor ? STYLE_SELECTED : STYLE_PLAIN, widths);
		end.x = end.end;
		hotspot_add(&end, pen.x, CLICK_LINE, line);
	}
}

static void draw_profile(struct alerts *page, struct area area)
{
	const struct profile *profile = page->profile;
	char time[MOMENT_SIZE], subject[FIRING_SUBJECT_SIZE];
	struct pen title = pen_in(area_take_top(&area, 1), 0);
	struct page notes = { 0 };

	format_moment(time, page->selected.time_ns, true);
	firing_subject(&page->selected, subject);
	pen_printf(&title, STYLE_STRONG, " Functions of %s", subject);
	pen_printf(&title, STYLE_PLAIN, ", after alert %s at %s", page->selected.alert, time);
	profile_draw_headline(profile, pen_in(area_take_top(&area, 1), 0));
	vec_each(note, &profile->notes)
		page_add(&notes, TONE_PLAIN, "%s", *note);
	if (!page->pane.profile)
		page_add(&notes, TONE_PLAIN, "%s", profile_why_empty(profile));
	profile_draw_notes(&notes, page->shows_all_notes || !page->pane.profile, &area);
	page_done(&notes);
	if (page->pane.profile)
		functions_draw(&page->pane, area);
}

static void alerts_draw(void *state, const struct shared_state *shared, struct area area)
{
	struct alerts *page = state;

	if (page->profile)
		draw_profile(page, area);
	else
		draw_list(page, shared, area);
}

static bool alerts_draw_footer(void *state, const struct shared_state *shared, struct area *area)
{
	struct alerts *page = state;
	const struct logged_alert *alert = follow_selection(page, &shared->context->alerts);
	struct pen pen = pen_in(area_take_bottom(area, area->height > 4 || page->pane.typing), 0);
	char text[FIRING_TEXT_SIZE];

	if (page->profile) {
		functions_draw_footer(&page->pane, pen);
	} else if (alert) {
		firing_describe(&alert->kept.firing, text);
		pen_printf(&pen, STYLE_PLAIN, " %s", text);
	}
	return true;
}

const struct page_ops alerts_page = {
	.level = LEVEL_FULL_SCREEN,
	.state_size = sizeof(struct alerts),
	.open = alerts_open,
	.done = alerts_done,
	.status = alerts_status,
	.update = alerts_update,
	.key = alerts_key,
	.draw = alerts_draw,
	.draw_footer = alerts_draw_footer,
};
