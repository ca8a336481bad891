/* What keys do while rows are shown. They are htop's wherever htop has the action. */
#include <curses.h>

#include "tui/state.h"
#include "util/text.h"

#define FAR 100000000L

long key_movement(int key, int page)
{
	switch (key) {
	case SPECIAL(KEY_UP):
		return -1;
	case SPECIAL(KEY_DOWN):
		return 1;
	case SPECIAL(KEY_PPAGE):
		return page > 1 ? 1 - page : -1;
	case SPECIAL(KEY_NPAGE):
		return page > 1 ? page - 1 : 1;
	case SPECIAL(KEY_HOME):
		return -FAR;
	case SPECIAL(KEY_END):
		return FAR;
	default:
		return 0;
	}
}

static void sort_by_name(struct table *table, const char *name)
{
	text_copy(table->options.sort, sizeof(table->options.sort), name);
	table->options.reversed = false;
	if (!table->following)
		table->selected = table->cursor = 0;
}

void sort_by(struct tui *tui, struct ref column)
{
	sort_by_name(active_table(tui), plan_name_of(tui->frame->plan, column));
}

static void enter_cgroup(struct tui *tui, const struct row *row)
{
	struct table *tasks = &tui->tables[TAB_TASKS];

	text_copy(tasks->options.cgroup, sizeof(tasks->options.cgroup), row->sum->label);
	tasks->options.totals = TOTALS_NONE;
	tasks->selected = tasks->cursor = 0;
	tui->tab = TAB_TASKS;
}

static void inspect(struct tui *tui, const struct row *row)
{
	if (row && row->kind == ROW_CGROUP)
		enter_cgroup(tui, row);
	else if (row && !row->task && row->kind != ROW_CPU)
		tui_say(tui, false, "This row is a sum, with no one process to inspect.");
	if (!row || !(row->task || row->kind == ROW_CPU))
		return;
	functions_close(tui);
	table_done(&tui->detail);
	tui->detail = (struct table){ .options.scope = row->figures->scope };
	tui->first_counter = 0;
	if (!row->task) {
		tui->inspected = row_key_of(row);
		return;
	}
	tui->inspected = row_key_of(&(struct row){ ROW_PROCESS, .task = row->task->process });
	tui->detail.options.process_id = row->task->process->info.id;
}

static void show_tab(struct tui *tui, size_t tab)
{
	tui->tab = (enum tab)(tab % TAB_COUNT);
	tui->inspected = 0;
}

/* Keys that work everywhere. Gives REQUEST_NONE for any other. */
static struct request general_key(struct tui *tui, int key, size_t which)
{
	size_t screens = tui->context->screens.len;
	size_t screen = tui->context->screen;

	if (key >= '1' && key <= '9')
		return general_key(tui, CLICK_SCREEN, (size_t)(key - '1'));
	switch (key) {
	case 'q':
	case SPECIAL(KEY_F(10)):
		return (struct request){ .kind = REQUEST_QUIT };
	case 'R':
	case 'r':
		return (struct request){ .kind = REQUEST_RELOAD };
	case 'o':
		return (struct request){ .kind = REQUEST_OUTPUT };
	case '[':
		return general_key(tui, CLICK_SCREEN, (screen + screens - 1) % screens);
	case ']':
		return general_key(tui, CLICK_SCREEN, (screen + 1) % screens);
	case CLICK_SCREEN:
		if (which < screens && which != screen)
			return (struct request){ REQUEST_SCREEN, .screen = which };
		break;
	case CLICK_TAB:
		show_tab(tui, which);
		break;
	case CLICK_CPU:
		show_tab(tui, TAB_CPUS);
		inspect(tui, which < tui->frame->cpus ? &tui->frame->rows.items[which] : NULL);
		break;
	case '\t':
		if (tui->inspected)
			tui->first_counter++;
		else
			show_tab(tui, tui->tab + 1);
		break;
	case SPECIAL(KEY_BTAB):
		show_tab(tui, tui->tab + TAB_COUNT - 1);
		break;
	case 'h':
	case '?':
	case SPECIAL(KEY_F(1)):
		tui_show_page(tui, "Help", help_page(tui));
		tui->pager.top = 0;
		break;
	case 'Z':
	case ' ':
		tui->paused = !tui->paused;
		break;
	case 'd':
		dialog_open(tui, TYPING_DELAY);
		break;
	case CONTROL('l'):
		clearok(curscr, TRUE);
		break;
	default:
		return (struct request){ .kind = REQUEST_NONE };
	}
	return (struct request){ .kind = REQUEST_REDRAW };
}

static void task_list_key(struct tui *tui, struct table *table, int key)
{
	struct view_options *options = &table->options;

	switch (key) {
	case '\\':
	case SPECIAL(KEY_F(4)):
		dialog_open(tui, TYPING_FILTER);
		break;
	case 'u':
		dialog_open(tui, CHOOSING_USER);
		break;
	case 't':
	case SPECIAL(KEY_F(5)):
		options->tree = !options->tree;
		break;
	case '+':
	case '-':
		table_fold(table,
			   key == '-' && (options->tree || options->cgroups || options->totals));
		break;
	case 'H':
		options->threads = !options->threads;
		break;
	case 'T':
		if (options->cgroups)
			tui_say(tui, false, "Totals are in the Tasks view.");
		else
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
	case ESCAPE:
		if (*options->cgroup && !*options->filter) {
			*options->cgroup = '\0';
			tui->tab = TAB_CGROUPS;
		}
		*options->filter = '\0';
		table->following = false;
		break;
	default:
		break;
	}
}

static void sorting_key(struct tui *tui, struct table *table, int key, size_t which)
{
	bool again = key == CLICK_SORT && which < table->layout.slots.len &&
		     ref_equal(table->layout.slots.items[which].column, table->listing.sort);

	if (key == 'I' || again)
		table->options.reversed = !table->options.reversed;
	else if (key == CLICK_SORT && which < table->layout.slots.len)
		sort_by(tui, table->layout.slots.items[which].column);
	else if (key == 'P' || key == 'M' || key == 'N')
		sort_by_name(table, key == 'P' ? "cpu" : key == 'M' ? "rss" : "pid");
	else if (key == '<' || key == '>' || key == '.' || key == SPECIAL(KEY_F(6)))
		dialog_open(tui, CHOOSING_SORT);
}

static void table_key(struct tui *tui, struct table *table, int key)
{
	switch (key) {
	case SPECIAL(KEY_LEFT):
	case SPECIAL(KEY_RIGHT):
		table_scroll_sideways(table, key == SPECIAL(KEY_RIGHT));
		break;
	case '\r':
		if (!tui->inspected) {
			table_select(table, table->cursor);
			inspect(tui, table_row(table));
		} else if (table == &tui->detail) {
			functions_open(tui);
		}
		break;
	case ESCAPE:
	case SPECIAL(KEY_BACKSPACE):
		tui->inspected = 0;
		break;
	case '/':
	case SPECIAL(KEY_F(3)):
		dialog_open(tui, TYPING_SEARCH);
		break;
	case 'n':
		search_step(tui, 1);
		break;
	case 'F':
		table_select(table, table->cursor);
		table->following = !table->following;
		break;
	case 'k':
	case SPECIAL(KEY_F(9)):
		dialog_open(tui, CHOOSING_SIGNAL);
		break;
	default:
		if (key_movement(key, 1))
			table_move(table, key_movement(key, table->rows_area.height));
	}
}

struct request browse_key(struct tui *tui, int key, size_t which)
{
	if (functions_key(tui, key, which))
		return (struct request){ .kind = REQUEST_REDRAW };
	struct request request = timeline_key(tui, key, which);

	if (request.kind == REQUEST_NONE)
		request = general_key(tui, key, which);
	struct table *table = active_table(tui);

	if (request.kind != REQUEST_NONE)
		return request;
	if (tui->tab == TAB_COUNTERS) {
		tui->counters_pager.top += key_movement(key, tui->counters_pager.height);
	} else {
		if (table != &tui->detail && tui->tab != TAB_CPUS)
			task_list_key(tui, table, key);
		sorting_key(tui, table, key, which);
		table_key(tui, table, key);
	}
	return (struct request){ .kind = REQUEST_REDRAW };
}
