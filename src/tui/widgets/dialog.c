#include "tui/widgets/dialog.h"

#include <limits.h>
#include <signal.h>
#include <sys/param.h>
#include <wchar.h>

#include "tui/widgets/footer.h"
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
static const struct button confirm_buttons[] = {
	{ "y", "Send", 'y', 0 },
	{ "n", "Cancel", 'n', 0 },
	{ 0 },
};

void menu_done(struct menu *menu)
{
	vec_each(item, &menu->items)
		free(item->label);
	vec_free(&menu->items);
}

static void menu_start(struct menu *menu, const char *title)
{
	menu_done(menu);
	*menu = (struct menu){ .title = title };
}

static void menu_add(struct menu *menu, const char *label, size_t value, bool current)
{
	if (current)
		menu->cursor = menu->items.len;
	*vec_push(&menu->items) = (struct menu_item){ xstrdup(label), value };
}

static void menu_move(struct menu *menu, long lines)
{
	long last = (long)menu->items.len - 1;

	menu->cursor = (size_t)MAX(MIN((long)menu->cursor + lines, last), 0);
}

bool menu_click(struct menu *menu, int y, int x)
{
	if (!area_contains(menu->list_area, y, x))
		return false;
	menu_move(menu, (long)menu->top + y - menu->list_area.y - (long)menu->cursor);
	return true;
}

static void draw_edge(struct pen pen, const char *left, const char *title, const char *right)
{
	pen_put(&pen, STYLE_ACCENT, left);
	struct pen middle = pen_take(&pen, pen_room(&pen) - 1);

	if (title)
		pen_printf(&middle, STYLE_STRONG, " %s ", title);
	while (pen_room(&middle))
		pen_put(&middle, STYLE_ACCENT, theme_glyphs()->edge);
	pen_put(&pen, STYLE_ACCENT, right);
}

void menu_draw(struct menu *menu, struct area within)
{
	const struct glyphs *glyphs = theme_glyphs();
	struct area box = { .width = display_width(menu->title) + 6 };

	vec_each(item, &menu->items)
		box.width = MAX(box.width, display_width(item->label) + 4);
	box.width = MIN(box.width, within.width);
	box.height = MIN((int)menu->items.len + 2, within.height);
	box.x = within.x + (within.width - box.width) / 2;
	box.y = within.y + (within.height - box.height) / 2;
	draw_edge(pen_in(area_take_top(&box, 1), 0), glyphs->corners[0], menu->title,
		  glyphs->corners[1]);
	draw_edge(pen_in(area_take_bottom(&box, 1), 0), glyphs->corners[2], NULL,
		  glyphs->corners[3]);
	size_t height = (size_t)MAX(box.height, 1);

	menu->list_area = box;
	menu->top = MAX(MIN(menu->top, menu->cursor), MAX(menu->cursor + 1, height) - height);
	for (size_t i = menu->top; i < menu->items.len && i < menu->top + height; i++) {
		struct pen pen = pen_in(box, (int)(i - menu->top));
		enum style style = i == menu->cursor ? STYLE_SELECTED : STYLE_PLAIN;

		pen_put(&pen, STYLE_ACCENT, glyphs->rule);
		struct pen label = pen_take(&pen, pen_room(&pen) - 1);

		pen_printf(&label, style, " %s", menu->items.items[i].label);
		pen_pad(&label, style, pen_room(&label));
		pen_put(&pen, STYLE_ACCENT, glyphs->rule);
	}
}

static void list_columns(struct menu *menu, const struct listing *listing, const struct plan *plan)
{
	menu_start(menu, "Sort by");
	for (size_t i = 0; i < listing->columns.len; i++)
		menu_add(menu, plan_title_of(plan, listing->columns.items[i]), i,
			 ref_equal(listing->columns.items[i], listing->sort));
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
			menu_add(menu, row->task->info.user, row->task->info.uid,
				 options->one_user && options->user == row->task->info.uid);
	}
}

static void list_signals(struct menu *menu)
{
	menu_start(menu, "Send signal");
	for (size_t i = 0; i < ARRAY_LEN(signals); i++) {
		char label[32];

		snprintf(label, sizeof(label), "%2d %s", signals[i].number, signals[i].name);
		menu_add(menu, label, i, false);
	}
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
		const struct row *row = table_row(table);

		if (!row || !row->task)
			return (struct action){ ACTION_HANDLED,
						.message = "Select a process first.",
						.message_is_error = true };
		const struct task_info *process = &row->task->process->info;

		dialog->kill = (struct request){ REQUEST_SIGNAL,
						 .signal = { process->pid, process->start_ns } };
		text_copy(dialog->process_name, sizeof(dialog->process_name), process->name);
		list_signals(&dialog->menu);
	}
	dialog->kind = kind;
	return HANDLED;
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
		dialog->kill.signal.number = signals[value].number;
		dialog->signal_name = signals[value].name;
		dialog->kind = DIALOG_CONFIRM_SIGNAL;
	}
}

struct action dialog_key(struct dialog *dialog, struct table *table, const struct plan *plan,
			 int key)
{
	if (dialog_has_menu(dialog)) {
		menu_key(dialog, table, plan, key);
		return HANDLED;
	}
	if (dialog->kind != DIALOG_CONFIRM_SIGNAL)
		return prompt_key(dialog, table, key);
	dialog->kind = DIALOG_NONE;
	if (key != 'y' && key != 'Y')
		return action_say("No signal was sent.");
	return action_request(dialog->kill);
}

void dialog_draw_prompt(const struct dialog *dialog, struct pen *pen)
{
	static const char *const labels[] = {
		[DIALOG_SEARCH] = "Search",
		[DIALOG_FILTER] = "Filter",
		[DIALOG_DELAY] = "Interval in seconds",
		[DIALOG_TIME] = "Go to (14:05:30, -5m, +30s, start)",
	};

	if (dialog->kind == DIALOG_CONFIRM_SIGNAL) {
		pen_printf(pen, STYLE_BAD_CELL, " Send %s to %d (%s)? ", dialog->signal_name,
			   dialog->kill.signal.pid, dialog->process_name);
		pen_take(pen, 1);
		footer_draw_buttons(confirm_buttons, pen);
		return;
	}
	footer_draw_buttons(dialog->kind == DIALOG_SEARCH ? search_buttons : dialog_buttons, pen);
	if (dialog_has_menu(dialog))
		return;
	pen_printf(pen, STYLE_STRONG, " %s: ", labels[dialog->kind]);
	pen_put(pen, dialog->search_failed ? STYLE_DANGER : STYLE_PLAIN, dialog->input);
	pen_put(pen, STYLE_SELECTED, " ");
	pen_put(pen, STYLE_QUIET, dialog->search_failed ? " not found" : "");
}
