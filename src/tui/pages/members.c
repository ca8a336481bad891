/* The processes that a total holds, or that ended under one name. */
#include "tui/pages/members.h"

#include <math.h>

#include "tui/pages/functions.h"
#include "view/members.h"
#include "view/moment.h"

static const struct button buttons[] = {
	{ "Esc", "Back", ESCAPE, 0 },
	{ "F1", "Help", F_KEY(1), 0 },
	{ "F3", "Search", F_KEY(3), 44 },
	{ "F4", "Filter", F_KEY(4), 54 },
	{ "F6", "Sort", F_KEY(6), 62 },
	{ "Enter", "Open", '\r', 0 },
	{ "w", "Command line", 'w', 90 },
	{ "b", "Rewind", 'b', 100 },
	{ "F9", "Kill", F_KEY(9), 80 },
	{ "F10", "Quit", F_KEY(10), 0 },
	{ 0 },
};

void members_open(struct table *table, const struct row *parent)
{
	table->options = (struct view_options){ .scope = SCOPE_TASK,
						.members_of = row_key_of(parent),
						.members_kind = parent->kind,
						.threads = parent->kind == ROW_CPU };
	table->cursor_is_away = parent->kind != ROW_EXITED;
}

void members_draw_whole(struct table *table, const struct shared_state *shared, struct area *area,
			const char *what, const char *name)
{
	/* The past has no functions. */
	if (showing(shared) != SHOWING_LIVE) {
		table->cursor_is_away = false;
		return;
	}
	enum style style = table->cursor_is_away ? STYLE_SELECTED : STYLE_PLAIN;
	struct pen pen = pen_in(area_take_top(area, 1), 0);
	int from = pen.x;

	pen_printf(&pen, style, " Functions of the whole %s %s", what, name);
	pen_pad(&pen, style, pen_room(&pen));
	hotspot_add(&pen, from, CLICK_FUNCTION, 0);
}

bool members_cross_to_whole(struct table *table, const struct shared_state *shared, int key)
{
	if (key == SPECIAL(KEY_DOWN) && table->cursor_is_away) {
		table_select(table, 0);
		return true;
	}
	if (key != SPECIAL(KEY_UP) || table->cursor || showing(shared) != SHOWING_LIVE)
		return false;
	table->cursor_is_away = true;
	table->selected = 0;
	return true;
}

static struct action functions_of_whole(const struct table *table,
					const struct shared_state *shared)
{
	const struct row *parent = frame_find(shared->frame, table->options.members_of);

	return parent ? functions_action(shared, parent, OPENING_AS_SORTED) : HANDLED;
}

/* Of a process that has ended, only the command line is left to show. */
static struct action inspect(struct table *table, const struct shared_state *shared)
{
	table_select(table, table->cursor);
	const struct row *row = table_row(table);

	if (!row)
		return HANDLED;
	if (!row->task)
		return action_say("This row has no processes to list.");
	const struct row *process = members_process(shared->frame, row);

	return process ? (struct action){ ACTION_OPEN, .page = PAGE_DETAIL, .row = process }
		       : (struct action){ ACTION_OPEN, .page = PAGE_READER, .row = row };
}

struct action members_key(struct table *table, const struct shared_state *shared, struct key key)
{
	if (table->options.members_kind != ROW_EXITED &&
	    members_cross_to_whole(table, shared, key.code))
		return HANDLED;
	switch (key.code) {
	case '\r':
		return table->cursor_is_away ? functions_of_whole(table, shared)
					     : inspect(table, shared);
	case CLICK_FUNCTION:
		return functions_of_whole(table, shared);
	case ESCAPE:
	case SPECIAL(KEY_BACKSPACE):
		return table_clear_search(table) ? HANDLED
						 : (struct action){ .kind = ACTION_CLOSE };
	case '\\':
	case F_KEY(4):
		return action_dialog(DIALOG_FILTER);
	case 'u':
		return action_dialog(DIALOG_USER);
	case 'p':
		table_toggle_command_lines(table);
		return HANDLED;
	default:
		return IGNORED;
	}
}

static void sum_open(void *state, const struct page_subject *subject)
{
	members_open(state, subject->row);
}

static struct page_status sum_status(void *state)
{
	struct table *table = state;

	return (struct page_status){ .buttons = buttons,
				     .table = table->options.members_of ? table : NULL };
}

static struct action sum_key(void *state, const struct shared_state *shared, struct key key)
{
	return members_key(state, shared, key);
}

static double cpu_seconds(const struct row *row)
{
	return (double)row->figures->measures[INPUT_CPU_TIME].count.value * 1e-9;
}

/* The model keeps only so many processes, so the list says how much of the total it lacks. */
static void draw_share(const struct table *table, const struct row *total, struct pen pen)
{
	double listed = 0, all = cpu_seconds(total);

	vec_each(row, &table->listing.members)
		listed += cpu_seconds(row);
	if (listed < all * (1 - 1e-9))
		pen_printf(
			&pen, STYLE_CAUTION,
			" These hold %g%% of its CPU time. The rest is of processes that were not kept.",
			floor(1000 * listed / all) / 10);
	else
		pen_printf(&pen, STYLE_QUIET, " These hold all of its %.2f seconds of CPU time.",
			   all);
}

static void sum_draw(void *state, const struct shared_state *shared, struct area area)
{
	struct table *table = state;
	const struct row *parent = frame_find(shared->frame, table->options.members_of);
	struct pen pen = pen_in(area_take_top(&area, 1), 0);
	size_t count = table->listing.members.len;
	char span[MOMENT_SIZE];

	if (!parent) {
		pen_put(&pen, STYLE_CAUTION,
			" That row is not in this frame. b steps back, and Esc closes.");
		return;
	}
	pen_printf(&pen, STYLE_HEADER, " %s ", parent->sum->label + parent->sum->name_at);
	pen_printf(&pen, STYLE_PLAIN, " %zu process%s", count, count == 1 ? "" : "es");
	if (parent->kind == ROW_TOTAL) {
		format_duration(span, shared->frame->totals_ns);
		pen_printf(&pen, STYLE_PLAIN, ", each summed over %s", span);
		draw_share(table, parent, pen_in(area_take_top(&area, 1), 0));
		members_draw_whole(table, shared, &area, "total", "");
	} else {
		pen_put(&pen, STYLE_PLAIN, " that ended in this interval");
	}
	table_draw(table, shared->frame, area);
}

const struct page_ops members_page = {
	.level = LEVEL_MEMBERS,
	.state_size = sizeof(struct table),
	.open = sum_open,
	.status = sum_status,
	.key = sum_key,
	.draw = sum_draw,
};
