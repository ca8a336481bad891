/* The controller: it owns the pages, routes keys to them, and carries out their actions. */
#include "tui/tui.h"
#include "tui/screen_buffer.h"

#include <stdarg.h>
#include <sys/param.h>

#include "tui/pages/functions.h"
#include "tui/pages/topdown.h"
#include "tui/widgets/dialog.h"
#include "tui/widgets/header.h"
#include "tui/widgets/help.h"
#include "tui/widgets/meters.h"
#include "tui/widgets/screen_text.h"
#include "tui/widgets/system_line.h"
#include "tui/widgets/task_keys.h"
#include "tui/widgets/timeline.h"
#include "view/firing_text.h"
#include "view/moment.h"

#define MOST_METER_LINES 8
#define WHEEL_LINES 3
#define TO_FIND_A_PID "To find a pid, type / first."
#define NO_PAGE PAGE_COUNT

#define PAGE_ENTRY(id, ops) [id] = &(ops),
static const struct page_ops *const pages[PAGE_COUNT] = { EACH_PAGE(PAGE_ENTRY) };

struct tui {
	struct shared_state shared;
	struct trends live_trends; /* set aside while the past is shown */
	void *states[PAGE_COUNT];
	enum page_id open[LEVEL_COUNT]; /* or NO_PAGE; a tab is always open */
	struct dialog dialog;
	struct tags tags;
	bool hides_meters;
	bool is_stepping; /* The last key was F7 or F8, on a timeline. */
	struct time_graph graph;
	char message[sizeof(struct error) + 64];
	bool message_is_error;
};

static struct page_status status_of(const struct tui *tui, enum page_id id)
{
	if (!pages[id]->status)
		return (struct page_status){ .buttons = pages[id]->buttons };
	return pages[id]->status(tui->states[id]);
}

static bool is_open(const struct tui *tui, enum page_level level)
{
	return tui->open[level] != NO_PAGE;
}

/* Returns the highest page that has a header, even while a full-screen page covers it. */
static enum page_id base_page(const struct tui *tui)
{
	enum page_level level = LEVEL_PROFILE;

	while (level > LEVEL_TAB && !is_open(tui, level))
		level--;
	return tui->open[level];
}

static enum page_id top_page(const struct tui *tui)
{
	return is_open(tui, LEVEL_FULL_SCREEN) ? tui->open[LEVEL_FULL_SCREEN] : base_page(tui);
}

/* Returns the table that gets the cursor keys, or NULL. A drill-down without one uses the tab's. */
static struct table *active_table(const struct tui *tui)
{
	struct table *table = status_of(tui, top_page(tui)).table;

	if (table || is_open(tui, LEVEL_FULL_SCREEN) || top_page(tui) == PAGE_TOPDOWN)
		return table;
	return status_of(tui, tui->open[LEVEL_TAB]).table;
}

/* Under a tab that has no table, the source goes on reading for the Tasks tab. */
static struct table *tab_table(const struct tui *tui)
{
	struct table *table = status_of(tui, tui->open[LEVEL_TAB]).table;

	return table ? table : status_of(tui, PAGE_TASKS).table;
}

/* The menu of users filters the tasks, even when it is opened from the Cgroups tab. */
static struct table *dialog_table(const struct tui *tui, enum dialog_kind kind)
{
	struct table *table = kind == DIALOG_USER ? NULL : active_table(tui);

	return table ? table : status_of(tui, PAGE_TASKS).table;
}

static void clear_state(struct tui *tui, enum page_id id)
{
	struct table *table = status_of(tui, id).table;

	if (table)
		table_done(table);
	if (pages[id]->done)
		pages[id]->done(tui->states[id]);
	memset(tui->states[id], 0, pages[id]->state_size);
}

static void close_level(struct tui *tui, enum page_level level)
{
	if (level == LEVEL_TAB || !is_open(tui, level))
		return;
	clear_state(tui, tui->open[level]);
	tui->open[level] = NO_PAGE;
}

static void open_page(struct tui *tui, enum page_id id, struct page_subject subject)
{
	for (enum page_level level = pages[id]->level; level < LEVEL_COUNT; level++)
		close_level(tui, level);
	subject.shared = &tui->shared;
	subject.table = active_table(tui) ? active_table(tui) : tab_table(tui);
	if (subject.row && row_key_of(subject.row) == subject.table->options.members_of)
		subject.table = tab_table(tui);
	tui->open[pages[id]->level] = id;
	if (pages[id]->open)
		pages[id]->open(tui->states[id], &subject);
}

/* `level` is that of the page that asked. Returns what is left for the screen's caller to do. */
static struct request carry_out(struct tui *tui, enum page_level level, struct action action)
{
	if (action.kind == ACTION_OPEN)
		open_page(tui, action.page,
			  (struct page_subject){ .row = action.row,
						 .opening = action.opening,
						 .event = action.event });
	else if (action.kind == ACTION_CLOSE)
		close_level(tui, level);
	if (action.message)
		tui_say(tui, action.message_is_error, "%s", action.message);
	if (action.unpause)
		tui->shared.paused = false;
	if (action.kind == ACTION_DIALOG)
		return carry_out(tui, level,
				 dialog_open(&tui->dialog, action.dialog,
					     dialog_table(tui, action.dialog), tui->shared.frame));
	return action.kind == ACTION_REQUEST ? action.request
					     : (struct request){ .kind = REQUEST_REDRAW };
}

struct tui *tui_new(const struct tui_context *context, const struct view_options *options)
{
	struct tui *tui = xcalloc(1, sizeof(*tui));
	enum page_id first = options->sockets              ? PAGE_SOCKETS
			     : options->scope == SCOPE_CPU ? PAGE_CPUS
			     : options->cgroups            ? PAGE_CGROUPS
							   : PAGE_TASKS;
	struct view_options unsorted = *options;

	/* The sort column from the command line applies only to the tab that is shown first. */
	*unsorted.sort = '\0';
	for (enum page_id id = 0; id < PAGE_COUNT; id++) {
		tui->states[id] = xcalloc(1, pages[id]->state_size);
		if (pages[id]->init)
			pages[id]->init(tui->states[id], id == first ? options : &unsorted);
	}
	tui->shared.context = context;
	tui->open[LEVEL_TAB] = first;
	for (enum page_level level = LEVEL_MEMBERS; level < LEVEL_COUNT; level++)
		tui->open[level] = NO_PAGE;
	return tui;
}

void tui_free(struct tui *tui)
{
	for (enum page_id id = 0; id < PAGE_COUNT; id++) {
		clear_state(tui, id);
		free(tui->states[id]);
	}
	trends_done(&tui->shared.trends);
	trends_done(&tui->live_trends);
	baseline_clear(&tui->shared.baseline);
	dialog_done(&tui->dialog);
	vec_free(&tui->tags.ids);
	vec_free(&tui->graph.cells);
	hotspots_clear();
	free(tui);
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
	open_page(tui, PAGE_READER,
		  (struct page_subject){ .title = title, .text = page, .from_end = true });
}

void tui_show_answer(struct tui *tui, struct page page)
{
	open_page(tui, PAGE_READER, (struct page_subject){ .title = "ptop doctor", .text = page });
}

void tui_show_setup(struct tui *tui, bool shown)
{
	if (shown)
		open_page(tui, PAGE_SETUP, (struct page_subject){ 0 });
	else
		close_level(tui, LEVEL_FULL_SCREEN);
}

void tui_forget_screens(struct tui_context *context)
{
	vec_each(name, &context->screens)
		free(*name);
	vec_free(&context->screens);
	vec_free(&context->hidden);
	context->screen = 0;
}

static void update_pages(struct tui *tui)
{
	for (enum page_level level = 0; level < LEVEL_COUNT; level++) {
		enum page_id id = tui->open[level];

		if (id != NO_PAGE && pages[id]->update)
			carry_out(tui, level, pages[id]->update(tui->states[id], &tui->shared));
	}
}

/* Hidden tabs are relisted too, because their lines point into the frame. */
void tui_relist(struct tui *tui)
{
	bool live = showing(&tui->shared) == SHOWING_LIVE;

	if (live)
		tags_drop_ended(&tui->tags, tui->shared.frame);
	for (enum page_id id = 0; id < PAGE_COUNT; id++) {
		struct table *table = status_of(tui, id).table;

		if (!table)
			continue;
		table->baseline = &tui->shared.baseline;
		table->tags = live ? &tui->tags : NULL;
		table_relist(table, tui->shared.frame);
	}
	tui->shared.tab_sort = tab_table(tui)->listing.sort;
	update_pages(tui);
}

void tui_announce_alerts(struct tui *tui, const struct frame *frame)
{
	const struct alert_log *log = &tui->shared.context->alerts;
	char time[MOMENT_SIZE], text[FIRING_TEXT_SIZE];

	if (!frame->fired.firings.len || top_page(tui) == PAGE_ALERTS)
		return;
	/* A rule that is tried on a recording starts afresh after a jump, and would fire again. */
	if (log->recording && log->rules && !alert_log_find(log, frame->fired.firings.items))
		return;
	format_moment(time, frame->summary.time_ns, false);
	firing_describe(frame->fired.firings.items, text);
	tui_say(tui, true, "%s Alert %s%s. A lists the alerts.", time, text,
		frame->fired.firings.len > 1 ? ", and more fired" : "");
}

void tui_pass_frame(struct tui *tui, const struct frame *frame, bool new_plan, bool jumped)
{
	tui->shared.frame = frame;
	if (jumped)
		trends_done(&tui->shared.trends);
	trends_add(&tui->shared.trends, frame, new_plan || jumped,
		   status_of(tui, base_page(tui)).inspected);
}

void tui_take_frame(struct tui *tui, const struct frame *frame, bool new_plan)
{
	for (enum page_id id = 0; new_plan && id < PAGE_COUNT; id++) {
		struct table *table = status_of(tui, id).table;

		if (table)
			table->columns_skipped = 0;
	}
	if (new_plan)
		tui->shared.paused = false;
	tui_pass_frame(tui, frame, new_plan, false);
	tui_announce_alerts(tui, frame);
	tui_relist(tui);
}

void tui_leave_live(struct tui *tui)
{
	/* The context already says that the past is shown, so this stops any sampling. */
	update_pages(tui);
	tui->live_trends = tui->shared.trends;
	tui->shared.trends = (struct trends){ .rows = NULL };
	tui->shared.paused = false;
}

void tui_note_live_frame(struct tui *tui, const struct frame *frame, bool new_plan)
{
	tui_announce_alerts(tui, frame);
	trends_add(&tui->live_trends, frame, new_plan, status_of(tui, base_page(tui)).inspected);
}

void tui_return_to_live(struct tui *tui, const struct frame *frame)
{
	trends_done(&tui->shared.trends);
	tui->shared.trends = tui->live_trends;
	tui->live_trends = (struct trends){ .rows = NULL };
	tui->shared.frame = frame;
	tui_relist(tui);
}

struct tui_focus tui_focus(const struct tui *tui)
{
	static const struct sampling_request no_sampling;
	struct page_status status = status_of(tui, base_page(tui));
	const struct table *members =
		is_open(tui, LEVEL_MEMBERS) ? status_of(tui, tui->open[LEVEL_MEMBERS]).table : NULL;
	const struct table *table = members ? members : tab_table(tui);
	size_t top = MIN(table->top, table->listing.lines.len);

	return (struct tui_focus){
		.view = &tab_table(tui)->options,
		.sort = table->listing.sort,
		.inspected_cpu =
			members && members->options.members_kind == ROW_CPU
				? frame_find(tui->shared.frame, members->options.members_of)
				: NULL,
		.inspected = status.table     ? status.table->options.process_id
			     : status.topdown ? status.topdown->process_id
					      : 0,
		.topdown = status.topdown,
		.searching = tui->dialog.kind == DIALOG_SEARCH || tui->dialog.kind == DIALOG_FILTER,
		.paused = tui->shared.paused,
		.sampling = status.sampling ? status.sampling : &no_sampling,
		.on_alerts = top_page(tui) == PAGE_ALERTS,
		.on_counters = tui->open[LEVEL_TAB] == PAGE_COUNTERS,
		.shown = top < table->listing.lines.len ? &table->listing.lines.items[top] : NULL,
		.shown_count = MIN(table->listing.lines.len - top, (size_t)table->rows_area.height),
	};
}

enum page_id tui_tab(const struct tui *tui)
{
	return tui->open[LEVEL_TAB];
}

void tui_open_tab(struct tui *tui, enum page_id tab)
{
	open_page(tui, tab, (struct page_subject){ 0 });
}

struct view_options *tui_tab_options(struct tui *tui, enum page_id tab)
{
	return &status_of(tui, tab).table->options;
}

int tui_wait_fd(const struct tui *tui)
{
	enum page_id id = top_page(tui);

	return pages[id]->wait_fd ? pages[id]->wait_fd(tui->states[id]) : -1;
}

static bool is_offered_tab(const struct tui *tui, enum page_id id)
{
	return pages[id]->level == LEVEL_TAB &&
	       (id == tui->open[LEVEL_TAB] || !pages[id]->is_of_use ||
		pages[id]->is_of_use(tui->shared.frame));
}

/* A short screen drops parts of the header to make room for rows, the least useful first. */
static void draw_tab_header(const struct tui *tui, struct area *area)
{
	const struct shared_state *shared = &tui->shared;
	enum page_id tab = tui->open[LEVEL_TAB];
	int height = area->height;

	if (height > 6 && !tui->hides_meters)
		header_draw_figures(shared, area);
	if (!tui->hides_meters)
		meters_draw(shared->frame, area, MIN(height / 5, MOST_METER_LINES));
	if (height > 10 && !tui->hides_meters)
		system_line_draw(&shared->frame->summary.system, pen_in(area_take_top(area, 1), 0));
	if (height > 8 && pages[tab]->notice)
		header_draw_notice(pages[tab]->notice(shared), area);
	area_take_top(area, height > 30);
	if (height <= 4)
		return;
	struct pen pen = pen_in(area_take_top(area, 1), 0);

	for (enum page_id id = 0; id < PAGE_COUNT; id++)
		if (is_offered_tab(tui, id))
			header_draw_tab(pages[id]->tab_name, id, id == tab, &pen);
	if (active_table(tui))
		header_draw_screens(shared->context, &pen);
}

static void draw_buttons(const struct tui *tui, struct pen pen)
{
	struct page_status status = status_of(tui, top_page(tui));
	enum page_level level = pages[top_page(tui)]->level;
	bool live = showing(&tui->shared) == SHOWING_LIVE;

	if (tui->dialog.kind)
		dialog_draw_prompt(&tui->dialog, &pen);
	else if (level == LEVEL_FULL_SCREEN || (live && level == LEVEL_PROFILE))
		footer_draw_buttons(status.buttons, &pen);
	else if (live)
		footer_draw_buttons_for(status.buttons, status.table, &pen);
	else
		footer_draw_travel_buttons(&tui->shared.context->timeline, status.table,
					   level > LEVEL_TAB, &pen);
}

static void draw_footer(const struct tui *tui, struct area *area)
{
	enum page_id id = top_page(tui);
	const struct table *table = active_table(tui);

	if (*tui->message) {
		footer_draw_message(tui->message, tui->message_is_error, area);
		return;
	}
	if (pages[id]->draw_footer && pages[id]->draw_footer(tui->states[id], &tui->shared, area))
		return;
	if (table && area->height > 6)
		footer_draw_verdict(&tui->shared, table, pen_in(area_take_bottom(area, 1), 0));
}

void tui_draw(struct tui *tui)
{
	const struct shared_state *shared = &tui->shared;
	enum page_id id = top_page(tui);
	bool has_header = pages[id]->level != LEVEL_FULL_SCREEN;
	struct area area = { .height = screen_height(), .width = screen_width() };

	hotspots_clear();
	bool has_buttons = area.height > 3 || tui->dialog.kind || is_open(tui, LEVEL_FULL_SCREEN);
	struct area last_line = area_take_bottom(&area, has_buttons);

	draw_footer(tui, &area);
	struct area above_footer = area;

	if (has_header && area.height > 2)
		header_draw_title(shared, &area);
	if (has_header && area.height > 1 && showing(shared) != SHOWING_LIVE)
		timeline_draw(&tui->graph, shared, &area);
	if (pages[id]->level == LEVEL_TAB)
		draw_tab_header(tui, &area);
	pages[id]->draw(tui->states[id], shared, area);
	/* Only now does the page know whether it has more to scroll to. */
	draw_buttons(tui, pen_in(last_line, 0));
	if (dialog_has_menu(&tui->dialog))
		menu_draw(&tui->dialog.menu, above_footer);
	screen_buffer_show();
}

static struct action next_tab(const struct tui *tui, bool backward)
{
	enum page_id id = tui->open[LEVEL_TAB];

	do
		id = (id + (backward ? PAGE_COUNT - 1 : 1)) % PAGE_COUNT;
	while (!is_offered_tab(tui, id));
	return (struct action){ ACTION_OPEN, .page = id };
}

static struct action choose_screen(const struct tui_context *context, size_t screen)
{
	if (screen >= context->screens.len || screen == context->screen)
		return HANDLED;
	if (!screen_is_offered(context, screen))
		return action_say(
			"That screen has nothing to count here. Press y to see what counts. " TO_FIND_A_PID);
	return action_request((struct request){ REQUEST_SCREEN, .screen = screen });
}

static struct action next_screen(const struct tui_context *context, bool backward)
{
	size_t screen = context->screen, count = context->screens.len;

	do
		screen = (screen + (backward ? count - 1 : 1)) % count;
	while (!screen_is_offered(context, screen));
	return choose_screen(context, screen);
}

/* The line above a list of members stands for the row that holds them. */
static const struct row *selected_row(const struct tui *tui)
{
	struct page_status status = status_of(tui, top_page(tui));

	if (status.table && !status.table->cursor_is_away)
		return table_row(status.table);
	return frame_find(tui->shared.frame,
			  status.table ? status.table->options.members_of : status.inspected);
}

static struct action show_command_line(const struct tui *tui)
{
	const struct row *row = selected_row(tui);

	if (!row || !row->task)
		return action_say("Select a process first. W shows where a row waits.");
	return (struct action){ ACTION_OPEN, .page = PAGE_READER, .row = row };
}

static void save_screen(struct tui *tui)
{
	struct error error;
	char *path = screen_text_save(&error);

	if (path)
		tui_say(tui, false, "Saved the screen as %s", path);
	else
		tui_say(tui, true, "%s", error.text);
	free(path);
}

static struct action show_functions(const struct tui *tui, enum opening opening)
{
	struct page_status status = status_of(tui, top_page(tui));
	const struct row *row = selected_row(tui);

	if (!row && !(status.table && status.table->cursor_is_away))
		return action_say("Select a row first.");
	return functions_action(&tui->shared, row, opening);
}

static void toggle_baseline(struct tui *tui)
{
	struct shared_state *shared = &tui->shared;

	if (shared->baseline.frames) {
		baseline_clear(&shared->baseline);
		return;
	}
	baseline_take(&shared->baseline, &shared->trends.recent, shared->frame);
	tui_say(tui, false, "Cells now show the change from the last %u frame%s. B ends this.",
		shared->baseline.frames, shared->baseline.frames == 1 ? "" : "s");
}

static struct action screen_of_digit(const struct tui_context *context, int digit)
{
	for (size_t i = 0; i < context->screens.len; i++)
		if (header_screen_key(context, i) == digit)
			return choose_screen(context, i);
	return action_say("No screen has that digit. " TO_FIND_A_PID);
}

static void show_help(struct tui *tui)
{
	open_page(tui, PAGE_READER,
		  (struct page_subject){ .title = "Help",
					 .text = help_text(tui->shared.frame->plan,
							   &tab_table(tui)->listing.columns,
							   is_open(tui, LEVEL_PROFILE)) });
}

static struct action open_setup(const struct tui *tui)
{
	if (showing(&tui->shared) == SHOWING_RECORDING)
		return action_say(
			"Setup changes the live screen. To replay with other columns, use --config and --screen.");
	return action_request((struct request){ REQUEST_SETUP, .setup.step = SETUP_OPEN });
}

/* Handles the keys that work on every tab and drill-down. */
static struct action general_key(struct tui *tui, struct key key)
{
	const struct tui_context *context = tui->shared.context;
	const struct frame *frame = tui->shared.frame;

	if (key.code >= '0' && key.code <= '9')
		return screen_of_digit(context, key.code);
	switch (key.code) {
	case 'q':
	case F_KEY(10):
		return action_request((struct request){ .kind = REQUEST_QUIT });
	case 'R':
	case 'r':
		return action_request((struct request){ .kind = REQUEST_RELOAD });
	case 'o':
		return action_request((struct request){ .kind = REQUEST_OUTPUT });
	case '[':
	case ']':
		return next_screen(context, key.code == '[');
	case 'y':
		return action_request((struct request){ .kind = REQUEST_DOCTOR });
	case CLICK_SCREEN:
		return choose_screen(context, key.which);
	case '\t':
	case SPECIAL(KEY_BTAB):
		return next_tab(tui, key.code != '\t');
	case CLICK_TAB:
		return (struct action){ ACTION_OPEN, .page = (enum page_id)key.which };
	case 'x':
		return show_functions(tui, OPENING_AS_SORTED);
	case 'w':
		return show_command_line(tui);
	case 'V':
		save_screen(tui);
		break;
	case 'W':
		return show_functions(tui, OPENING_WAITS);
	case 'X':
		return functions_action(&tui->shared, NULL, OPENING_MACHINE);
	case 'D':
		return topdown_action(&tui->shared, selected_row(tui));
	case 'A':
		return (struct action){ ACTION_OPEN, .page = PAGE_ALERTS };
	case 'S':
	case 'C':
	case F_KEY(2):
		return open_setup(tui);
	case '#':
		tui->hides_meters = !tui->hides_meters;
		break;
	case 'B':
		toggle_baseline(tui);
		break;
	case 'd':
		return action_dialog(DIALOG_DELAY);
	case CLICK_CPU:
		open_page(tui, PAGE_CPUS, (struct page_subject){ 0 });
		if (key.which < frame->cpus)
			open_page(tui, PAGE_CPU,
				  (struct page_subject){ .row = &frame->rows.items[key.which] });
		break;
	case 'h':
	case '?':
	case F_KEY(1):
		show_help(tui);
		break;
	case 'n':
		if (active_table(tui))
			table_search(active_table(tui), tui->dialog.search, 1);
		break;
	case 'Z':
	case ' ':
		tui->shared.paused = !tui->shared.paused;
		break;
	case CONTROL('l'):
		screen_buffer_repaint();
		break;
	default:
		return IGNORED;
	}
	return HANDLED;
}

static struct action key_for_tasks(struct tui *tui, int key)
{
	struct table *table = status_of(tui, top_page(tui)).table;
	bool in_functions = is_open(tui, LEVEL_PROFILE);
	struct tags none = { 0 };

	/* Where there are no rows to tag, Space pauses. */
	if (key == ' ' && (in_functions || !table))
		return IGNORED;
	/* A held F8 runs off the end of the timeline, and must not go on to renice a process. */
	if (tui->is_stepping)
		return action_say(
			"These frames are live, so F7 and F8 renice after any other key. b rewinds.");
	/* The Functions pane shows no tags, so it acts on its own row. */
	return task_key(in_functions ? &none : &tui->tags, &tui->dialog.tasks.targets, &tui->shared,
			table, key);
}

/* An open dialog gets every key. Otherwise the first handler that does not ignore it wins. */
static struct action route_key(struct tui *tui, struct key key)
{
	const struct shared_state *shared = &tui->shared;
	enum page_id id = top_page(tui);
	struct table *table = active_table(tui);

	if (tui->dialog.kind)
		return dialog_key(&tui->dialog, dialog_table(tui, tui->dialog.kind),
				  shared->frame->plan, key.code);
	/* A list folds with these too, but in the past they zoom. */
	if ((key.code == '+' || key.code == '-') && table && showing(shared) != SHOWING_LIVE)
		return timeline_key(&shared->context->timeline, &tui->graph, key);
	struct action action =
		pages[id]->key ? pages[id]->key(tui->states[id], shared, key) : IGNORED;

	if (action.kind == ACTION_IGNORED)
		action = timeline_key(&shared->context->timeline, &tui->graph, key);
	if (action.kind == ACTION_IGNORED)
		action = key_for_tasks(tui, key.code);
	if (action.kind == ACTION_IGNORED)
		action = general_key(tui, key);
	if (action.kind == ACTION_IGNORED && table)
		action = table_key(table, shared->frame->plan, key);
	return action;
}

static struct request press(struct tui *tui, struct key key)
{
	enum page_level level = pages[top_page(tui)]->level;

	*tui->message = '\0';
	tui->is_stepping = (key.code == F_KEY(7) || key.code == F_KEY(8)) &&
			   (tui->is_stepping || showing(&tui->shared) != SHOWING_LIVE);
	return carry_out(tui, level, route_key(tui, key));
}

static struct key key_of_click(struct tui *tui, int y, int x)
{
	bool has_menu = dialog_has_menu(&tui->dialog);
	struct key key = hotspot_at(y, x);

	if (has_menu && menu_click(&tui->dialog.menu, y, x))
		return (struct key){ .code = tui->dialog.kind == DIALOG_AFFINITY ? ' ' : '\r' };
	if (key.code != NO_KEY)
		return key;
	if (has_menu)
		return (struct key){ .code = ESCAPE };
	return !tui->dialog.kind && active_table(tui) ? table_click(active_table(tui), y, x) : key;
}

struct request tui_read_input(struct tui *tui)
{
	struct key key = key_read();

	if (key.code == CLICK)
		key = key_of_click(tui, key.y, key.x);
	switch (key.code) {
	case NO_INPUT:
		return (struct request){ .kind = REQUEST_NONE };
	case NO_KEY:
		break;
	case WHEEL_UP:
	case WHEEL_DOWN:
		if (!tui->dialog.kind && timeline_is_at(key.y, key.x))
			return carry_out(tui, LEVEL_TAB, timeline_wheel(&tui->graph, key));
		for (int i = 0; i < WHEEL_LINES; i++)
			press(tui,
			      (struct key){
				      .code = SPECIAL(key.code == WHEEL_UP ? KEY_UP : KEY_DOWN) });
		break;
	default:
		return press(tui, key);
	}
	return (struct request){ .kind = REQUEST_REDRAW };
}
