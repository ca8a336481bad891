/* Prompts and menus. While one is open, it gets every key. */
#pragma once

#include "tui/widgets/table.h"

struct menu_item {
	char *label;
	size_t value;
};

/* A menu is a list to choose from, which is drawn over the screen. */
struct menu {
	const char *title;
	VEC(struct menu_item) items;
	size_t cursor, top;
	struct area list_area; /* as last drawn */
};

struct dialog {
	enum dialog_kind kind;
	char input[FILTER_SIZE];
	char search[FILTER_SIZE]; /* It outlasts its prompt, for the key that finds the next. */
	bool search_failed;
	struct menu menu;
	/* The target is fixed when the menu opens, so a row that moves cannot change it. */
	struct request kill;
	char process_name[TASK_NAME_SIZE];
	const char *signal_name;
};

/* `table` is the one that the dialog searches, filters or sorts. */
struct action dialog_open(struct dialog *dialog, enum dialog_kind kind, const struct table *table,
			  const struct frame *frame);
struct action dialog_key(struct dialog *dialog, struct table *table, const struct plan *plan,
			 int key);

/* Applies a key to a text that is being typed. */
void dialog_edit(char *text, size_t size, int key);

/* Draws the bottom line of the screen. The caller draws the menu, if there is one. */
void dialog_draw_prompt(const struct dialog *dialog, struct pen *pen);
void menu_draw(struct menu *menu, struct area within);
bool menu_click(struct menu *menu, int y, int x); /* Returns whether it hit an item. */
void menu_done(struct menu *menu);

static inline bool dialog_has_menu(const struct dialog *dialog)
{
	return dialog->kind == DIALOG_SORT || dialog->kind == DIALOG_USER ||
	       dialog->kind == DIALOG_SIGNAL;
}
