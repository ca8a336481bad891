/* Prompts and menus. */
#include <curses.h>
#include <limits.h>
#include <signal.h>
#include <wchar.h>

#include "tui/state.h"
#include "util/text.h"
#include "util/utf8.h"

#define ALL_USERS SIZE_MAX

static const struct {
	const char *name;
	int number;
} signals[] = {
	{ "SIGTERM", SIGTERM }, { "SIGKILL", SIGKILL }, { "SIGINT", SIGINT },
	{ "SIGHUP", SIGHUP },   { "SIGQUIT", SIGQUIT }, { "SIGSTOP", SIGSTOP },
	{ "SIGCONT", SIGCONT }, { "SIGUSR1", SIGUSR1 }, { "SIGUSR2", SIGUSR2 },
	{ "SIGABRT", SIGABRT },
};

static void list_columns(struct tui *tui)
{
	const struct listing *listing = &active_table(tui)->listing;

	menu_start(&tui->menu, "Sort by");
	for (size_t i = 0; i < listing->columns.len; i++)
		menu_add(&tui->menu, plan_title_of(tui->frame->plan, listing->columns.items[i]), i,
			 ref_equal(listing->columns.items[i], listing->sort));
}

static void list_users(struct tui *tui)
{
	const struct view_options *options = &tui->tables[TAB_TASKS].options;

	menu_start(&tui->menu, "Show tasks of");
	menu_add(&tui->menu, "All users", ALL_USERS, false);
	vec_each(row, &tui->frame->rows) {
		bool skip = row->kind != ROW_PROCESS;

		vec_each(item, &tui->menu.items)
			skip = skip || item->value == row->task->info.uid;
		if (!skip)
			menu_add(&tui->menu, row->task->info.user, row->task->info.uid,
				 options->one_user && options->user == row->task->info.uid);
	}
}

static bool list_signals(struct tui *tui)
{
	const struct row *row = table_row(active_table(tui));

	if (!row || !row->task) {
		tui_say(tui, true, "Select a process first.");
		return false;
	}
	const struct task_info *process = &row->task->process->info;

	tui->signal = (struct signal_target){ .pid = process->pid, .start_ns = process->start_ns };
	text_copy(tui->signal.name, sizeof(tui->signal.name), process->name);
	menu_start(&tui->menu, "Send signal");
	for (size_t i = 0; i < ARRAY_LEN(signals); i++) {
		char label[32];

		snprintf(label, sizeof(label), "%2d %s", signals[i].number, signals[i].name);
		menu_add(&tui->menu, label, i, false);
	}
	return true;
}

void dialog_open(struct tui *tui, enum mode mode)
{
	text_copy(tui->input, sizeof(tui->input),
		  mode == TYPING_FILTER ? active_table(tui)->options.filter : "");
	tui->search_failed = false;
	if (mode == CHOOSING_SORT)
		list_columns(tui);
	else if (mode == CHOOSING_USER)
		list_users(tui);
	else if (mode == CHOOSING_SIGNAL && !list_signals(tui))
		return;
	tui->mode = mode;
}

/* A direction of 0 stays on the current row if that matches. */
void search_step(struct tui *tui, int direction)
{
	struct table *table = active_table(tui);
	size_t count = table->listing.lines.len;

	tui->search_failed = *tui->search;
	for (size_t step = direction != 0; *tui->search && count && step <= count; step++) {
		size_t line =
			(direction < 0 ? table->cursor + count - step : table->cursor + step) %
			count;

		if (row_matches(table->listing.lines.items[line].row, tui->search)) {
			table_select(table, line);
			table->following = true;
			tui->search_failed = false;
			return;
		}
	}
}

static void edit(char *text, size_t size, int key)
{
	size_t length = strlen(text);
	char bytes[MB_LEN_MAX + 1] = "";

	if (key == SPECIAL(KEY_BACKSPACE) || key == 127 || key == '\b') {
		while (length && (text[--length] & 0xc0) == 0x80)
			;
		text[length] = '\0';
	} else if (key == CONTROL('u')) {
		*text = '\0';
	} else if (key < SPECIAL(0) && !utf8_is_control((uint32_t)key) &&
		   wctomb(bytes, (wchar_t)key) > 0 && length + strlen(bytes) < size) {
		text_append(text, size, "%s", bytes);
	}
}

static struct request typing_key(struct tui *tui, int key)
{
	struct table *table = active_table(tui);
	enum mode mode = tui->mode;
	long movement = key_movement(key, table->rows_area.height);

	if (key == ESCAPE || key == '\r')
		tui->mode = BROWSING;
	if (mode == TYPING_DELAY && key == '\r' && *tui->input)
		return (struct request){ REQUEST_DELAY, .delay = tui->input };
	if (mode == TYPING_TIME && key == '\r' && *tui->input)
		return (struct request){ REQUEST_TRAVEL, .travel = { TRAVEL_TIME, 0, tui->input } };
	edit(tui->input, sizeof(tui->input), key == ESCAPE ? CONTROL('u') : key);
	if (movement) {
		table_move(table, movement);
	} else if (mode == TYPING_FILTER) {
		text_copy(table->options.filter, FILTER_SIZE, tui->input);
	} else if (mode == TYPING_SEARCH) {
		text_copy(tui->search, sizeof(tui->search), tui->input);
		search_step(tui, (key == SPECIAL(KEY_F(3))) - (key == SPECIAL(KEY_F(15))));
		table->following &= key != ESCAPE;
	}
	return (struct request){ .kind = REQUEST_REDRAW };
}

static void choose(struct tui *tui, size_t value)
{
	struct view_options *tasks = &tui->tables[TAB_TASKS].options;
	const refs *columns = &active_table(tui)->listing.columns;
	enum mode mode = tui->mode;

	tui->mode = BROWSING;
	if (mode == CHOOSING_SORT && value < columns->len) {
		sort_by(tui, columns->items[value]);
	} else if (mode == CHOOSING_USER) {
		tasks->one_user = value != ALL_USERS;
		tasks->user = (uid_t)value;
	} else if (mode == CHOOSING_SIGNAL) {
		tui->signal.number = signals[value].number;
		tui->signal.signal_name = signals[value].name;
		tui->mode = CONFIRMING_SIGNAL;
	}
}

static void menu_key(struct tui *tui, int key)
{
	struct menu *menu = &tui->menu;

	menu_move(menu, key_movement(key, menu->list_area.height));
	if (key == '\r' && menu->items.len)
		choose(tui, menu->items.items[menu->cursor].value);
	else if (key == ESCAPE || key == 'q' || key == SPECIAL(KEY_F(10)))
		tui->mode = BROWSING;
}

static void page_key(struct tui *tui, int key)
{
	long movement = key_movement(key == ' ' ? SPECIAL(KEY_NPAGE) : key, tui->pager.height);

	tui->pager.top += movement;
	if (!movement)
		tui->mode = BROWSING;
}

struct request dialog_key(struct tui *tui, int key)
{
	switch (tui->mode) {
	case TYPING_SEARCH:
	case TYPING_FILTER:
	case TYPING_DELAY:
	case TYPING_TIME:
		return typing_key(tui, key);
	case CONFIRMING_SIGNAL:
		tui->mode = BROWSING;
		if (key == 'y' || key == 'Y')
			return (struct request){
				REQUEST_SIGNAL,
				.signal = { tui->signal.pid, tui->signal.start_ns,
					    tui->signal.number },
			};
		tui_say(tui, false, "No signal was sent.");
		break;
	case READING_PAGE:
		page_key(tui, key);
		break;
	default:
		menu_key(tui, key);
	}
	return (struct request){ .kind = REQUEST_REDRAW };
}
