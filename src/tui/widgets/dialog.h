/* Prompts and menus. While one is open, it gets every key. */
#pragma once

#include "tui/widgets/table.h"
#include "tui/widgets/task_dialogs.h"

struct dialog {
	enum dialog_kind kind;
	char input[FILTER_SIZE];
	char search[FILTER_SIZE]; /* It outlasts its prompt, for the key that finds the next. */
	bool search_failed;
	struct menu menu;
	struct task_dialog tasks;
};

/* `table` is the one that the dialog searches, filters or sorts. A dialog that acts on tasks needs
 * its targets set. */
struct action dialog_open(struct dialog *dialog, enum dialog_kind kind, const struct table *table,
			  const struct frame *frame);
struct action dialog_key(struct dialog *dialog, struct table *table, const struct plan *plan,
			 int key);

/* Applies a key to a text that is being typed. */
void dialog_edit(char *text, size_t size, int key);

/* Draws the bottom line of the screen. The caller draws the menu, if there is one. */
void dialog_draw_prompt(const struct dialog *dialog, struct pen *pen);
void dialog_done(struct dialog *dialog);

static inline bool dialog_has_menu(const struct dialog *dialog)
{
	return dialog->kind == DIALOG_SORT || dialog->kind == DIALOG_USER ||
	       dialog->kind == DIALOG_SIGNAL || dialog->kind == DIALOG_AFFINITY;
}
