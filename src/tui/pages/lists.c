/* The Tasks, CPUs and Cgroups tabs. The state of each is one table. */
#include "tui/pages/functions.h"
#include "util/text.h"

static const struct button list_buttons[] = {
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
	{ 0 },
};

static void tasks_init(void *state, const struct view_options *options)
{
	struct table *table = state;

	table->options = *options;
	table->options.scope = SCOPE_TASK;
	table->options.cgroups = false;
	table->options.fold_exited = true;
}

static void cpus_init(void *state, const struct view_options *options)
{
	struct table *table = state;

	tasks_init(table, options);
	table->options.scope = SCOPE_CPU;
	table->options.totals = TOTALS_NONE;
}

static void cgroups_init(void *state, const struct view_options *options)
{
	struct table *table = state;

	tasks_init(table, options);
	table->options.cgroups = true;
	table->options.totals = TOTALS_NONE;
}

/* Opened for a cgroup's row, the Tasks tab lists only the tasks in that cgroup. */
static void tasks_open(void *state, const struct page_subject *subject)
{
	struct table *table = state;

	if (!subject->row)
		return;
	text_copy(table->options.cgroup, sizeof(table->options.cgroup), subject->row->sum->label);
	table->options.totals = TOTALS_NONE;
	table->selected = table->cursor = 0;
	table->cursor_is_away = true;
}

static struct page_status list_status(void *state)
{
	return (struct page_status){ .buttons = list_buttons, .table = state };
}

/* A cgroup's tasks stand under a line for the whole cgroup, as threads do under their process. */
static void draw_cgroup_line(const struct table *table, struct pen pen)
{
	enum style style = table->cursor_is_away ? STYLE_SELECTED : STYLE_PLAIN;
	int from = pen.x;

	pen_put(&pen, style, " Functions of the whole cgroup ");
	pen_put(&pen, style, table->options.cgroup);
	pen_pad(&pen, style, pen_room(&pen));
	hotspot_add(&pen, from, CLICK_FUNCTION, 0);
}

static void list_draw(void *state, const struct shared_state *shared, struct area area)
{
	struct table *table = state;

	/* The past has no functions. */
	table->cursor_is_away &= showing(shared) == SHOWING_LIVE;
	if (*table->options.cgroup && showing(shared) == SHOWING_LIVE)
		draw_cgroup_line(table, pen_in(area_take_top(&area, 1), 0));
	table_draw(state, shared->frame, area);
}

static struct action inspect(struct table *table, const struct shared_state *shared)
{
	if (table->cursor_is_away)
		return functions_action(shared, NULL, OPENING_AS_SORTED);
	table_select(table, table->cursor);
	const struct row *row = table_row(table);

	if (!row)
		return HANDLED;
	if (row->kind == ROW_CGROUP)
		return (struct action){ ACTION_OPEN, .page = PAGE_TASKS, .row = row };
	if (row->task || row->kind == ROW_CPU)
		return (struct action){ ACTION_OPEN, .page = PAGE_DETAIL, .row = row };
	return functions_action(shared, row, OPENING_AS_SORTED);
}

/* Escape clears the filter. If there is none, it goes back from a cgroup's tasks to the cgroups. */
static struct action go_back(struct table *table)
{
	bool leaves_cgroup = *table->options.cgroup && !*table->options.filter;

	*table->options.filter = '\0';
	table->following = false;
	if (!leaves_cgroup)
		return HANDLED;
	*table->options.cgroup = '\0';
	table->cursor_is_away = false;
	return (struct action){ ACTION_OPEN, .page = PAGE_CGROUPS };
}

static struct action cpus_key(void *state, const struct shared_state *shared, struct key key)
{
	return key.code == '\r' ? inspect(state, shared) : IGNORED;
}

static struct action tasks_key(void *state, const struct shared_state *shared, struct key key)
{
	struct table *table = state;
	struct view_options *options = &table->options;

	switch (key.code) {
	case '\r':
		return inspect(table, shared);
	case CLICK_FUNCTION:
		return functions_action(shared, NULL, OPENING_AS_SORTED);
	case SPECIAL(KEY_UP):
		if (!*options->cgroup || table->cursor)
			return IGNORED;
		table->cursor_is_away = true;
		table->selected = 0;
		break;
	case SPECIAL(KEY_DOWN):
		if (!table->cursor_is_away)
			return IGNORED;
		table_select(table, 0);
		break;
	case ESCAPE:
		return go_back(table);
	case '\\':
	case F_KEY(4):
		return action_dialog(DIALOG_FILTER);
	case 'u':
		return action_dialog(DIALOG_USER);
	case 't':
	case F_KEY(5):
		options->tree = !options->tree;
		break;
	case '+':
	case '-':
		table_fold(table, key.code == '-' &&
					  (options->tree || options->cgroups || options->totals));
		break;
	case 'H':
		options->threads = !options->threads;
		break;
	case 'T':
		if (options->cgroups)
			return action_say("Totals are in the Tasks view.");
		options->totals = (options->totals + 1) % (TOTALS_BY_SUBTREE + 1);
		break;
	case 'K':
		options->hide_kernel = !options->hide_kernel;
		break;
	case 'i':
		options->hide_idle = !options->hide_idle;
		break;
	case 'p':
	case 'c':
		options->full_command = !options->full_command;
		table->command_skipped = 0;
		break;
	default:
		return IGNORED;
	}
	return HANDLED;
}

static const char *cgroups_notice(const struct shared_state *shared)
{
	if (showing(shared) == SHOWING_LIVE || shared->frame->cgroups)
		return "";
	if (showing(shared) == SHOWING_HISTORY)
		return "The task engine counts cgroups only while this view is open.";
	return "Cgroups were not recorded (record with --view cgroups).";
}

#define LIST_OPS .state_size = sizeof(struct table), .status = list_status, .draw = list_draw

const struct page_ops tasks_page = {
	LIST_OPS, .tab_name = "Tasks", .init = tasks_init, .open = tasks_open, .key = tasks_key,
};

const struct page_ops cpus_page = {
	LIST_OPS,
	.tab_name = "CPUs",
	.init = cpus_init,
	.key = cpus_key,
};

const struct page_ops cgroups_page = {
	LIST_OPS,         .tab_name = "Cgroups",    .init = cgroups_init,
	.key = tasks_key, .notice = cgroups_notice,
};
