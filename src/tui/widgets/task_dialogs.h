/* The dialogs that act on tasks: the choice of a signal with its confirmation, and that of CPUs. */
#pragma once

#include "tui/action.h"
#include "tui/widgets/menu.h"
#include "view/tags.h"

struct task_dialog {
	/* The targets are fixed when the dialog opens, so a row that moves cannot change them. */
	task_refs targets;
	size_t signal; /* its place in the menu */
	struct cpuset cpus;
	char title[PROC_NAME_SIZE + 48];
};

void signal_dialog_open(struct menu *menu);
void signal_dialog_draw_question(const struct task_dialog *dialog, struct pen *pen);
struct action signal_dialog_answer(const struct task_dialog *dialog, int key);

/* The first target's CPUs are marked at first. Returns false if it has ended. */
bool affinity_dialog_open(struct task_dialog *dialog, struct menu *menu, const struct frame *frame);

/* Space marks or clears one CPU, and `a` all of them. */
void affinity_dialog_key(struct task_dialog *dialog, struct menu *menu, int key);
struct action affinity_dialog_finish(const struct task_dialog *dialog);
