/* The Tasks, CPUs, Cgroups and Sockets tabs. The state of each is one table. */
#include "tui/pages/functions.h"
#include "tui/pages/members.h"
#include "util/text.h"

static const struct button list_buttons[] = {
	{ "F1", "Help", F_KEY(1), 0 },
	{ "F2", "Setup", F_KEY(2), 5 },
	{ "F3", "Search", F_KEY(3), 1 },
	{ "F4", "Filter", F_KEY(4), 2 },
	{ "F5", "Tree", F_KEY(5), 4 },
	{ "F6", "Sort", F_KEY(6), 3 },
	{ "F7", "Nice-", F_KEY(7), 9 },
	{ "F8", "Nice+", F_KEY(8), 9 },
	{ "F9", "Kill", F_KEY(9), 6 },
	{ "Enter", "Open", '\r', 0 },
	{ "b", "Rewind", 'b', 7 },
	{ "Tab", "View", '\t', 8 },
	{ "T", "Totals", 'T', 11 },
	{ "H", "Threads", 'H', 12 },
	{ "u", "User", 'u', 13 },
	{ "a", "Pin", 'a', 15 },
	{ "i", "Idle", 'i', 16 },
	{ "F", "Follow", 'F', 17 },
	{ "Z", "Pause", 'Z', 10 },
	{ "V", "Save", 'V', 14 },
	{ "R", "Reload", 'R', 18 },
	{ "F10", "Quit", F_KEY(10), 0 },
	{ 0 },
};

static void tasks_init(void *state, const struct view_options *options)
{
	struct table *table = state;

	table->options = *options;
	table->options.scope = SCOPE_TASK;
	table->options.cgroups = table->options.sockets = false;
	table->options.fold_exited = true;
}

static void cpus_init(void *state, const struct view_options *options)
{
	struct table *table = state;

	tasks_init(table, options);
	table->options.scope = SCOPE_CPU;
	table->options.totals = TOTALS_NONE;
}

static void sockets_init(void *state, const struct view_options *options)
{
	struct table *table = state;

	cpus_init(table, options);
	table->options.sockets = true;
}

/* Opened for a socket's row, the CPUs tab lists only the CPUs in that socket. */
static void cpus_open(void *state, const struct page_subject *subject)
{
	struct table *table = state;

	table->options.one_socket = subject->row;
	table->options.socket = subject->row ? subject->row->socket : 0;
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

static void list_draw(void *state, const struct shared_state *shared, struct area area)
{
	struct table *table = state;

	if (*table->options.cgroup)
		members_draw_whole(table, shared, &area, "cgroup", table->options.cgroup);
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
	if (row->kind == ROW_SOCKET)
		return (struct action){ ACTION_OPEN, .page = PAGE_CPUS, .row = row,
					.message = "These are that socket's CPUs. Esc goes back." };
	if (row->kind == ROW_CGROUP)
		return (struct action){ ACTION_OPEN, .page = PAGE_TASKS, .row = row };
	/* A single process's total is mostly of one that has ended, and has only its command line.
	 */
	if (row->task && row->kind == ROW_TOTAL)
		return (struct action){ ACTION_OPEN, .page = PAGE_READER, .row = row };
	if (row->task)
		return (struct action){ ACTION_OPEN, .page = PAGE_DETAIL, .row = row };
	if (row->kind == ROW_CPU)
		return (struct action){ ACTION_OPEN, .page = PAGE_CPU, .row = row };
	if (row->sum)
		return (struct action){ ACTION_OPEN, .page = PAGE_MEMBERS, .row = row };
	return functions_action(shared, row, OPENING_AS_SORTED);
}

/* Escape clears the filter. If there is none, it goes back from a cgroup's tasks to the cgroups. */
static struct action go_back(struct table *table)
{
	if (table_clear_search(table) || !*table->options.cgroup)
		return HANDLED;
	*table->options.cgroup = '\0';
	table->cursor_is_away = false;
	return (struct action){ ACTION_OPEN, .page = PAGE_CGROUPS };
}

static struct action fold(struct table *table, int key)
{
	const struct view_options *options = &table->options;
	bool is_closed = table_row(table) && table->listing.lines.items[table->cursor].collapsed;

	if (!options->tree && view_lists_tasks(options))
		return action_say("That key is for the branches of the tree, which F5 shows.");
	if (key == '*')
		table_fold_all(table);
	else
		table_fold(table, key == '-' || (key == '=' && !is_closed));
	return HANDLED;
}

static struct action cpus_key(void *state, const struct shared_state *shared, struct key key)
{
	const struct table *table = state;

	if (key.code == ESCAPE && table->options.one_socket)
		return (struct action){ ACTION_OPEN, .page = PAGE_SOCKETS };
	return key.code == '\r' ? inspect(state, shared) : IGNORED;
}

static struct action tasks_key(void *state, const struct shared_state *shared, struct key key)
{
	struct table *table = state;
	struct view_options *options = &table->options;

	if (*options->cgroup && members_cross_to_whole(table, shared, key.code))
		return HANDLED;
	switch (key.code) {
	case '\r':
		return inspect(table, shared);
	case CLICK_FUNCTION:
		return functions_action(shared, NULL, OPENING_AS_SORTED);
	case ESCAPE:
		return go_back(table);
	case '\\':
	case F_KEY(4):
		return action_dialog(DIALOG_FILTER);
	case 'u':
		if (options->totals && options->totals != TOTALS_BY_PROCESS)
			return action_say(
				"A total sums every user's processes. Enter lists them with their users.");
		return action_dialog(DIALOG_USER);
	case 't':
	case F_KEY(5):
		options->tree = !options->tree;
		break;
	case '+':
	case '-':
	case '=':
	case '*':
		return fold(table, key.code);
	case 'H':
		options->threads = !options->threads;
		break;
	case 'T':
		if (options->cgroups)
			return action_say("Totals are in the Tasks view.");
		options->totals =
			options->totals < TOTALS_BY_SUBTREE ? options->totals + 1 : TOTALS_NONE;
		break;
	case 'K':
		options->hide_kernel = !options->hide_kernel;
		break;
	case 'i':
		options->hide_idle = !options->hide_idle;
		break;
	case 'p':
		table_toggle_command_lines(table);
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

static bool sockets_are_of_use(const struct frame *frame)
{
	const struct plan *plan = frame->plan;
	bool of_use = frame_has_several_sockets(frame);

	for (int i = FIRST_SOCKET_HEADLINE; frame->sockets.len && i < HEADLINE_COUNT; i++)
		of_use |= figures_value(frame->totals[SCOPE_CPU], plan, plan->headlines[i]).status <
			  PTOP_UNRELIABLE;
	return of_use;
}

static const char *sockets_notice(const struct shared_state *shared)
{
	return shared->frame->sockets.len ? "" : SOCKETS_UNKNOWN;
}

#define LIST_OPS .state_size = sizeof(struct table), .status = list_status, .draw = list_draw

const struct page_ops tasks_page = {
	LIST_OPS, .tab_name = "Tasks", .init = tasks_init, .open = tasks_open, .key = tasks_key,
};

const struct page_ops cpus_page = {
	LIST_OPS, .tab_name = "CPUs", .init = cpus_init, .open = cpus_open, .key = cpus_key,
};

const struct page_ops cgroups_page = {
	LIST_OPS,         .tab_name = "Cgroups",    .init = cgroups_init,
	.key = tasks_key, .notice = cgroups_notice,
};

const struct page_ops sockets_page = {
	LIST_OPS,
	.tab_name = "Sockets",
	.is_of_use = sockets_are_of_use,
	.init = sockets_init,
	.key = cpus_key,
	.notice = sockets_notice,
};
