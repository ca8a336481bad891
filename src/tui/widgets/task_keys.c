#include "tui/widgets/task_keys.h"

#define INDENT 12
#define LONGEST_PARAGRAPH 1500

static struct action refuse(const char *message)
{
	return (struct action){ ACTION_HANDLED, .message = message, .message_is_error = true };
}

static struct action refuse_in_the_past(const struct shared_state *shared)
{
	return refuse(
		showing(shared) == SHOWING_RECORDING
			? "This is a recording: its processes take no signals or changes."
			: "This is a past frame. Press l to return, and then act on a process.");
}

static struct action tag(struct tags *tags, const struct shared_state *shared, struct table *table,
			 bool with_descendants)
{
	const struct row *row = table ? table_row(table) : NULL;

	if (!row_is_taggable(row))
		return action_say(
			with_descendants
				? "Only a process that has not ended can be tagged."
				: "Only a process that has not ended can be tagged. Z pauses.");
	if (with_descendants) {
		tags_add_branch(tags, shared->frame, row);
	} else {
		tags_toggle(tags, row);
		table_move(table, 1);
	}
	return HANDLED;
}

static struct action act(const struct tags *tags, task_refs *targets,
			 const struct shared_state *shared, struct table *table, int key)
{
	bool signals = key == 'k' || key == F_KEY(9);

	/* Where no task is listed, the user may well have forgotten the tags. */
	if (!table || !view_lists_tasks(&table->options))
		return refuse(
			"Select a process first. Enter lists those of a CPU, a cgroup or a total.");
	tags_list_targets(tags, shared->frame, table_row(table), signals, targets);
	if (!targets->len)
		return refuse("Select a process first.");
	/* A renice can move the row, and the next press must not reach its neighbour. */
	if (table_row(table)) {
		table_select(table, table->cursor);
		table->following |= !tags->ids.len && !signals && key != 'a';
	}
	if (signals || key == 'a')
		return action_dialog(signals ? DIALOG_SIGNAL : DIALOG_AFFINITY);
	return action_request((struct request){
		REQUEST_CHANGE_TASKS, .change = { CHANGE_NICE, targets->items, targets->len,
						  .number = key == F_KEY(7) ? -1 : 1 } });
}

static const char *why_not(int key)
{
	switch (key) {
	case 'e':
		return "ptop never reads a process's environment, because that often holds secrets.";
	case 'l':
		return "ptop does not list open files. Use lsof -p PID.";
	case 's':
		return "Tracing system calls would slow the process and spoil its counts. W shows where it waits.";
	case 'm':
		return "COMMAND already joins the name to the arguments that matter. p shows whole command lines.";
	/* Terminals send Shift-F7 and Shift-F8 as F19 and F20. */
	case F_KEY(19):
	case F_KEY(20):
		return "ptop does not renice autogroups. Write the value to /proc/PID/autogroup.";
	default:
		return NULL;
	}
}

struct action task_key(struct tags *tags, task_refs *targets, const struct shared_state *shared,
		       struct table *table, int key)
{
	bool live = showing(shared) == SHOWING_LIVE;

	switch (key) {
	case ' ':
	case 'c':
		return live ? tag(tags, shared, table, key == 'c') : refuse_in_the_past(shared);
	case 'U':
		vec_free(&tags->ids);
		return HANDLED;
	case 'a':
	case 'k':
	case F_KEY(7):
	case F_KEY(8):
	case F_KEY(9):
		return live ? act(tags, targets, shared, table, key) : refuse_in_the_past(shared);
	default:
		return why_not(key) ? action_say(why_not(key)) : IGNORED;
	}
}

struct page task_command_page(const struct row *row)
{
	const struct task_info *process = &row->task->process->info;
	const char *rest = process->cmdline ? process->cmdline : "";
	struct page page = { 0 };

	page_add_labelled(&page, TONE_PLAIN, INDENT, "Process", "%d (%s)%s", process->pid,
			  process->name, process->exited ? ", which has ended" : "");
	page_add_labelled(&page, TONE_PLAIN, INDENT, "Parent", "%d", process->ppid);
	page_add_labelled(&page, TONE_PLAIN, INDENT, "User", "%s", process->user);
	page_add(&page, TONE_PLAIN, "%s", "");
	if (!*rest)
		page_add(&page, TONE_QUIET, "%s",
			 process->kernel_thread ? "A kernel thread has no command line."
						: "Its command line was not read while it ran.");
	/* A line of a page is limited in length, so a long one is given in parts. */
	while (*rest) {
		size_t length = strnlen(rest, LONGEST_PARAGRAPH);
		const char *space = rest[length] ? memrchr(rest, ' ', length) : NULL;

		length = space ? (size_t)(space - rest) + 1 : length;
		page_add(&page, TONE_PLAIN, "%.*s", (int)length, rest);
		rest += length;
	}
	return page;
}
