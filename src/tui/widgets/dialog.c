#include "tui/widgets/dialog.h"

#include <limits.h>
#include <wchar.h>

#include "tui/widgets/footer.h"
#include "util/text.h"
#include "util/utf8.h"

#define ALL_USERS SIZE_MAX

static const struct button dialog_buttons[] = {
	{ "Enter", "Done", '\r', 0 },
	{ "Esc", "Cancel", ESCAPE, 0 },
	{ 0 },
};
static const struct button search_buttons[] = {
	{ "F3", "Next", F_KEY(3), 0 },
	{ "Esc", "Cancel", ESCAPE, 0 },
	{ 0 },
};
static const struct button affinity_buttons[] = {
	{ "Space", "Mark", ' ', 0 },
	{ "a", "All or none", 'a', 1 },
	{ "Enter", "Set", '\r', 0 },
	{ "Esc", "Cancel", ESCAPE, 0 },
	{ 0 },
};
static const struct button confirm_buttons[] = {
	{ "y", "Send", 'y', 0 },
	{ "n", "Cancel", 'n', 0 },
	{ 0 },
};

static void list_columns(struct menu *menu, const struct listing *listing, const struct plan *plan)
{
	menu_start(menu, "Sort by");
	for (size_t i = 0; i < listing->columns.len; i++)
		menu_add(menu, plan_title_of(plan, listing->columns.items[i]), i,
			 ref_equal(listing->columns.items[i], listing->sort));
}

static int compare_labels(const void *a, const void *b)
{
	return strcmp(((const struct menu_item *)a)->label, ((const struct menu_item *)b)->label);
}

static void list_users(struct menu *menu, const struct view_options *options,
		       const struct frame *frame)
{
	menu_start(menu, "Show tasks of");
	menu_add(menu, "All users", ALL_USERS, false);
	vec_each(row, &frame->rows) {
		bool skip = row->kind != ROW_PROCESS;

		vec_each(item, &menu->items)
			skip = skip || item->value == row->task->info.uid;
		if (!skip)
			menu_add(menu, row->task->info.user, row->task->info.uid, false);
	}
	qsort(menu->items.items + 1, menu->items.len - 1, sizeof(*menu->items.items),
	      compare_labels);
	for (size_t i = 0; options->one_user && i < menu->items.len; i++)
		menu->cursor = menu->items.items[i].value == options->user ? i : menu->cursor;
}

struct action dialog_open(struct dialog *dialog, enum dialog_kind kind, const struct table *table,
			  const struct frame *frame)
{
	text_copy(dialog->input, sizeof(dialog->input),
		  kind == DIALOG_FILTER ? table->options.filter : "");
	dialog->search_failed = false;
	if (kind == DIALOG_SORT) {
		list_columns(&dialog->menu, &table->listing, frame->plan);
	} else if (kind == DIALOG_USER) {
		list_users(&dialog->menu, &table->options, frame);
	} else if (kind == DIALOG_SIGNAL) {
		signal_dialog_open(&dialog->menu);
	} else if (kind == DIALOG_AFFINITY &&
		   !affinity_dialog_open(&dialog->tasks, &dialog->menu, frame)) {
		return action_say("That process has ended.");
	}
	dialog->kind = kind;
	return HANDLED;
}

void dialog_done(struct dialog *dialog)
{
	menu_done(&dialog->menu);
	vec_free(&dialog->tasks.targets);
}

void dialog_edit(char *text, size_t size, int key)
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

static struct action prompt_key(struct dialog *dialog, struct table *table, int key)
{
	enum dialog_kind kind = dialog->kind;
	long movement = key_movement(key, table->rows_area.height);

	if (key == ESCAPE || key == '\r')
		dialog->kind = DIALOG_NONE;
	if (kind == DIALOG_DELAY && key == '\r' && *dialog->input)
		return action_request((struct request){ REQUEST_DELAY, .delay = dialog->input });
	if (kind == DIALOG_TIME && key == '\r' && *dialog->input)
		return action_request((struct request){
			REQUEST_TRAVEL, .travel = { TRAVEL_TIME, .time = dialog->input } });
	if (kind == DIALOG_NAME && key == '\r')
		return action_request((struct request){
			REQUEST_TRAVEL, .travel = { TRAVEL_NAME, .name = dialog->input } });
	dialog_edit(dialog->input, sizeof(dialog->input), key == ESCAPE ? CONTROL('u') : key);
	if (movement) {
		table_move(table, movement);
	} else if (kind == DIALOG_FILTER) {
		text_copy(table->options.filter, FILTER_SIZE, dialog->input);
	} else if (kind == DIALOG_SEARCH) {
		/* Terminals send Shift-F3 as F15. */
		int direction = (key == F_KEY(3)) - (key == F_KEY(15));

		text_copy(dialog->search, sizeof(dialog->search), dialog->input);
		dialog->search_failed = !table_search(table, dialog->search, direction);
		table->following &= key != ESCAPE;
	}
	return HANDLED;
}

static void menu_key(struct dialog *dialog, struct table *table, const struct plan *plan, int key)
{
	struct menu *menu = &dialog->menu;
	enum dialog_kind kind = dialog->kind;

	menu_move(menu, key_movement(key, menu->list_area.height));
	if (key == ESCAPE || key == 'q' || key == F_KEY(10))
		dialog->kind = DIALOG_NONE;
	if (key != '\r' || !menu->items.len)
		return;
	size_t value = menu->items.items[menu->cursor].value;

	dialog->kind = DIALOG_NONE;
	if (kind == DIALOG_SORT && value < table->listing.columns.len) {
		table_sort_by(table, plan_name_of(plan, table->listing.columns.items[value]));
	} else if (kind == DIALOG_USER) {
		table->options.one_user = value != ALL_USERS;
		table->options.user = (uid_t)value;
	} else if (kind == DIALOG_SIGNAL) {
		dialog->tasks.signal = value;
		dialog->kind = DIALOG_CONFIRM_SIGNAL;
	}
}

struct action dialog_key(struct dialog *dialog, struct table *table, const struct plan *plan,
			 int key)
{
	if (dialog->kind == DIALOG_AFFINITY) {
		affinity_dialog_key(&dialog->tasks, &dialog->menu, key);
		menu_key(dialog, table, plan, key);
		return key == '\r' ? affinity_dialog_finish(&dialog->tasks) : HANDLED;
	}
	if (dialog_has_menu(dialog)) {
		menu_key(dialog, table, plan, key);
		return HANDLED;
	}
	if (dialog->kind != DIALOG_CONFIRM_SIGNAL)
		return prompt_key(dialog, table, key);
	dialog->kind = DIALOG_NONE;
	return signal_dialog_answer(&dialog->tasks, key);
}

void dialog_draw_prompt(const struct dialog *dialog, struct pen *pen)
{
	static const char *const labels[] = {
		[DIALOG_SEARCH] = "Search",
		[DIALOG_FILTER] = "Filter",
		[DIALOG_DELAY] = "Interval in seconds",
		[DIALOG_TIME] = "Go to (14:05:30, -5m, +30s, start)",
		[DIALOG_NAME] = "Next run of (a name, or Enter for the last)",
	};

	if (dialog->kind == DIALOG_CONFIRM_SIGNAL) {
		signal_dialog_draw_question(&dialog->tasks, pen);
		footer_draw_buttons(confirm_buttons, pen);
		return;
	}
	footer_draw_buttons(dialog->kind == DIALOG_SEARCH     ? search_buttons
			    : dialog->kind == DIALOG_AFFINITY ? affinity_buttons
							      : dialog_buttons,
			    pen);
	if (dialog_has_menu(dialog))
		return;
	pen_printf(pen, STYLE_STRONG, " %s: ", labels[dialog->kind]);
	pen_put(pen, dialog->search_failed ? STYLE_DANGER : STYLE_PLAIN, dialog->input);
	pen_put(pen, STYLE_SELECTED, " ");
	pen_put(pen, STYLE_QUIET, dialog->search_failed ? " not found" : "");
}
