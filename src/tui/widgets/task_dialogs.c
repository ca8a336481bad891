#include "tui/widgets/task_dialogs.h"

#include <signal.h>
#include <stdio.h>

#include "counter/online.h"
#include "util/text.h"

/* The question leaves this many cells for its buttons. */
#define BUTTONS_WIDTH 20

#define SIGNAL(name)        \
	{                   \
#name, name \
	}

/* The most used come first. */
static const struct {
	const char *name;
	int number;
} signals[] = {
	SIGNAL(SIGTERM), SIGNAL(SIGKILL),   SIGNAL(SIGINT),  SIGNAL(SIGHUP),   SIGNAL(SIGQUIT),
	SIGNAL(SIGSTOP), SIGNAL(SIGCONT),   SIGNAL(SIGUSR1), SIGNAL(SIGUSR2),  SIGNAL(SIGABRT),
	SIGNAL(SIGTSTP), SIGNAL(SIGALRM),   SIGNAL(SIGPIPE), SIGNAL(SIGWINCH), SIGNAL(SIGCHLD),
	SIGNAL(SIGTTIN), SIGNAL(SIGTTOU),   SIGNAL(SIGSEGV), SIGNAL(SIGBUS),   SIGNAL(SIGILL),
	SIGNAL(SIGFPE),  SIGNAL(SIGTRAP),   SIGNAL(SIGSYS),  SIGNAL(SIGURG),   SIGNAL(SIGXCPU),
	SIGNAL(SIGXFSZ), SIGNAL(SIGVTALRM), SIGNAL(SIGPROF), SIGNAL(SIGIO),    SIGNAL(SIGPWR),
};

void signal_dialog_open(struct menu *menu)
{
	menu_start(menu, "Send signal");
	for (size_t i = 0; i < ARRAY_LEN(signals); i++) {
		char label[32];

		snprintf(label, sizeof(label), "%2d %s", signals[i].number, signals[i].name);
		menu_add(menu, label, i, false);
	}
}

void signal_dialog_draw_question(const struct task_dialog *dialog, struct pen *pen)
{
	const task_refs *targets = &dialog->targets;
	char text[512] = "";

	text_append(text, sizeof(text), " Send %s to %zu%s (", signals[dialog->signal].name,
		    targets->len == 1 ? (size_t)targets->items->pid : targets->len,
		    targets->len == 1 ? "" : " processes");
	vec_each(target, targets) {
		bool fits = (int)(strlen(text) + strlen(target->name) + strlen(", , ...)? ")) <
			    pen_room(pen) - BUTTONS_WIDTH;

		if (target > targets->items && !fits) {
			text_append(text, sizeof(text), ", ...");
			break;
		}
		text_append(text, sizeof(text), "%s%s", target > targets->items ? ", " : "",
			    target->name);
	}
	pen_printf(pen, STYLE_BAD_CELL, "%s)? ", text);
	pen_take(pen, 1);
}

struct action signal_dialog_answer(const struct task_dialog *dialog, int key)
{
	if (key != 'y' && key != 'Y')
		return action_say("No signal was sent.");
	return action_request((struct request){
		REQUEST_CHANGE_TASKS,
		.change = { CHANGE_SIGNAL, dialog->targets.items, dialog->targets.len,
			    .number = signals[dialog->signal].number } });
}

/* Each label starts with a box, such as [x]. */
static void mark(struct task_dialog *dialog, struct menu_item *item, bool chosen)
{
	uint64_t bit = UINT64_C(1) << item->value % 64,
		 *word = &dialog->cpus.words[item->value / 64];

	*word = chosen ? *word | bit : *word & ~bit;
	item->label[1] = chosen ? 'x' : ' ';
}

bool affinity_dialog_open(struct task_dialog *dialog, struct menu *menu, const struct frame *frame)
{
	const struct task_ref *first = dialog->targets.items;
	struct cpuset online, allowed;

	if (scheduling_get_affinity(first, &allowed))
		return false;
	if (dialog->targets.len > 1)
		snprintf(dialog->title, sizeof(dialog->title), "CPUs for %zu tagged tasks",
			 dialog->targets.len);
	else
		snprintf(dialog->title, sizeof(dialog->title), "CPUs for %s%d (%s)",
			 first->tid ? "thread " : "", first->tid ? first->tid : first->pid,
			 first->name);
	online_cpus(&online);
	dialog->cpus = (struct cpuset){ 0 };
	menu_start(menu, dialog->title);
	for (int cpu = 0; cpu < MAX_CPUS; cpu++) {
		if (!cpuset_has(&online, cpu))
			continue;
		const struct row *row =
			frame_find(frame, row_key_of(&(struct row){ ROW_CPU, .cpu = cpu }));
		char label[64];

		snprintf(label, sizeof(label), "[ ] CPU %d  %s", cpu,
			 row && row->core_type ? row->core_type : "");
		menu_add(menu, label, (size_t)cpu, false);
		mark(dialog, &menu->items.items[menu->items.len - 1], cpuset_has(&allowed, cpu));
	}
	return true;
}

void affinity_dialog_key(struct task_dialog *dialog, struct menu *menu, int key)
{
	bool all = cpuset_count(&dialog->cpus) == menu->items.len;

	vec_each(item, &menu->items)
		if (key == 'a')
			mark(dialog, item, !all);
		else if (key == ' ' && item == &menu->items.items[menu->cursor])
			mark(dialog, item, !cpuset_has(&dialog->cpus, (int)item->value));
}

struct action affinity_dialog_finish(const struct task_dialog *dialog)
{
	if (!cpuset_count(&dialog->cpus))
		return (struct action){
			ACTION_HANDLED,
			.message = "A task needs at least one CPU, so nothing was changed.",
			.message_is_error = true
		};
	return action_request((struct request){
		REQUEST_CHANGE_TASKS, .change = { CHANGE_AFFINITY, dialog->targets.items,
						  dialog->targets.len, .cpus = &dialog->cpus } });
}
