#include "tui/remembered.h"

#include "config/values.h"
#include "process/signals.h"
#include "util/text.h"

#define VALUE_SIZE (EVENT_NAME_SIZE + 1)
#define SWITCH(key, member, inverted)                                                         \
	{                                                                                     \
		key, KIND_SWITCH, PAGE_TASKS, offsetof(struct view_options, member), inverted \
	}

static const struct setting_of_screen {
	enum key key;
	enum {
		KIND_VIEW,
		KIND_SORT,
		KIND_SWITCH
	} kind;
	enum page_id tab;
	unsigned offset; /* of a switch in the tab's options */
	bool inverted;
} settings[] = {
	{ KEY_VIEW, KIND_VIEW, PAGE_TASKS },          { KEY_SORT, KIND_SORT, PAGE_TASKS },
	{ KEY_CPU_SORT, KIND_SORT, PAGE_CPUS },       { KEY_CGROUP_SORT, KIND_SORT, PAGE_CGROUPS },
	{ KEY_SOCKET_SORT, KIND_SORT, PAGE_SOCKETS }, SWITCH(KEY_TREE, tree, false),
	SWITCH(KEY_THREADS, threads, false),          SWITCH(KEY_KERNEL_THREADS, hide_kernel, true),
	SWITCH(KEY_IDLE_TASKS, hide_idle, true),      SWITCH(KEY_FULL_COMMAND, full_command, false),
};

#define each_setting(setting)                                    \
	for (const struct setting_of_screen *setting = settings; \
	     setting < settings + ARRAY_LEN(settings); setting++)

/* These are in the order of view_names. */
static const enum page_id view_tabs[] = { PAGE_TASKS, PAGE_CPUS, PAGE_CGROUPS, PAGE_SOCKETS };

static bool *switch_of(struct view_options *view, const struct setting_of_screen *setting)
{
	return (bool *)((char *)view + setting->offset);
}

/* The value is empty for a tab that is not remembered. */
static void read_screen(struct tui *tui, const struct setting_of_screen *setting,
			char value[VALUE_SIZE])
{
	struct view_options *view = tui_tab_options(tui, setting->tab);

	*value = '\0';
	if (setting->kind == KIND_SORT)
		snprintf(value, VALUE_SIZE, "%s%s", view->reversed ? "-" : "",
			 *view->sort ? view->sort : "auto");
	else if (setting->kind == KIND_SWITCH)
		text_copy(value, VALUE_SIZE,
			  *switch_of(view, setting) != setting->inverted ? "yes" : "no");
	for (size_t i = 0; setting->kind == KIND_VIEW && i < ARRAY_LEN(view_tabs); i++)
		if (view_tabs[i] == tui_tab(tui))
			text_copy(value, VALUE_SIZE, view_names[i]);
}

static void write_screen(struct tui *tui, const struct setting_of_screen *setting,
			 const char *value)
{
	struct view_options *view = tui_tab_options(tui, setting->tab);
	struct error ignored;
	bool on;

	if (setting->kind == KIND_SORT) {
		const char *column = parse_order(value, &view->reversed);

		text_copy(view->sort, sizeof(view->sort), column ? column : "");
	} else if (setting->kind == KIND_SWITCH && parse_switch(value, &on, &ignored)) {
		*switch_of(view, setting) = on != setting->inverted;
	}
	for (size_t i = 0; setting->kind == KIND_VIEW && i < ARRAY_LEN(view_tabs); i++)
		if (text_iequal(value, view_names[i]))
			tui_open_tab(tui, view_tabs[i]);
}

/* Flags that are about tasks ask for the Tasks view. -o is for the view that is shown first. */
static bool is_chosen_by_flag(const struct remembered *remembered,
			      const struct setting_of_screen *setting)
{
	const struct options *options = remembered->monitor->options;
	const struct view_options *view = &options->view;

	if (setting->kind == KIND_VIEW)
		return options->view_chosen || !targets_are_all(&options->targets) ||
		       view->one_user || view->threads || view->totals || *view->sort;
	if (setting->kind == KIND_SORT)
		return *view->sort && setting->tab == tui_tab(remembered->tui);
	return setting->key == KEY_THREADS && view->threads;
}

static void give_settings(struct remembered *remembered, bool at_start)
{
	const struct monitor *monitor = remembered->monitor;
	char shown[VALUE_SIZE];

	each_setting(setting)
	{
		const char *value = saved_setting(&monitor->saved, monitor->config, setting->key);
		char **before = &remembered->in_force[setting->key];

		if (at_start ? !is_chosen_by_flag(remembered, setting)
			     : strcmp(value, *before) != 0)
			write_screen(remembered->tui, setting, value);
		replace_string(before, value);
		read_screen(remembered->tui, setting, shown);
		replace_string(&remembered->shown[setting->key], shown);
	}
}

/* Moves the new changes behind any that could not be written. Gives whether there is work. */
static bool take_changes(struct remembered *remembered)
{
	struct saved *saved = &remembered->monitor->saved, *batch = &remembered->batch;

	vec_each(change, &saved->unwritten)
		*vec_push(&batch->unwritten) = *change;
	saved->unwritten.len = 0;
	replace_string(&batch->path, saved->path);
	batch->damaged |= saved->damaged;
	saved->damaged = false;
	return batch->unwritten.len || batch->damaged;
}

static void *write_batch(void *context)
{
	struct remembered *remembered = context;

	remembered->failed = !saved_write(&remembered->batch, &remembered->failure);
	return NULL;
}

/* Gives whether it had anything to say. */
static bool report(struct remembered *remembered)
{
	struct error *notice = *remembered->batch.notice.text ? &remembered->batch.notice
							      : &remembered->monitor->saved.notice;

	if (remembered->failed && !remembered->failure_told) {
		remembered->failure_told = true;
		tui_say(remembered->tui, true, "%s. They last until ptop ends.",
			remembered->failure.text);
		return true;
	}
	if (!*notice->text)
		return false;
	tui_say(remembered->tui, false, "%s", notice->text);
	*remembered->batch.notice.text = *remembered->monitor->saved.notice.text = '\0';
	return true;
}

/* If no thread can be started, the changes wait for the next key or for the end. */
static void start_writing(struct remembered *remembered)
{
	remembered->writing = take_changes(remembered) &&
			      !start_thread(&remembered->writer, write_batch, remembered);
}

void remembered_start(struct remembered *remembered, struct monitor *monitor, struct tui *tui)
{
	*remembered = (struct remembered){ monitor, tui };
	give_settings(remembered, true);
	/* No key is waiting yet, and the monitor must start with one thread. */
	if (take_changes(remembered))
		write_batch(remembered);
	report(remembered);
}

void remembered_reload(struct remembered *remembered)
{
	give_settings(remembered, false);
}

void remembered_save(struct remembered *remembered)
{
	struct monitor *monitor = remembered->monitor;
	struct saved *saved = &monitor->saved;
	char value[VALUE_SIZE];

	each_setting(setting)
	{
		read_screen(remembered->tui, setting, value);
		if (!*value || !strcmp(value, remembered->shown[setting->key]))
			continue;
		saved_set(saved, monitor->config, setting->key, value);
		replace_string(&remembered->shown[setting->key], value);
		replace_string(&remembered->in_force[setting->key], value);
	}
	if (remembered->writing)
		return;
	report(remembered);
	start_writing(remembered);
}

bool remembered_check(struct remembered *remembered)
{
	if (!remembered->writing || pthread_tryjoin_np(remembered->writer, NULL))
		return false;
	remembered->writing = false;
	bool said = report(remembered);

	if (remembered->monitor->saved.unwritten.len)
		start_writing(remembered);
	return said;
}

void remembered_done(struct remembered *remembered)
{
	if (remembered->writing)
		pthread_join(remembered->writer, NULL);
	if (take_changes(remembered))
		write_batch(remembered);
	saved_done(&remembered->batch);
	for (int key = 0; key < KEY_COUNT; key++) {
		free(remembered->shown[key]);
		free(remembered->in_force[key]);
	}
}
