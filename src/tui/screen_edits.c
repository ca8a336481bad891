#include "tui/screen_edits.h"

#include "util/text.h"

/* A line of an ini file holds 8,192 bytes, with its key. */
#define LONGEST_LIST 8000

static void reset(struct monitor *monitor, const char *name)
{
	struct saved *saved = &monitor->saved;
	struct error ignored;

	for (unsigned list = 0; list < COLUMN_LISTS; list++)
		saved_set_columns(saved, monitor->config, name, list, NULL);
	saved_apply(saved, monitor->config);
	if (!config_screen(monitor->config, name, &ignored) &&
	    text_iequal(name, saved_setting(saved, monitor->config, KEY_SCREEN)))
		saved_set(saved, monitor->config, KEY_SCREEN, NULL);
}

static bool set_columns(struct monitor *monitor, const char *name, unsigned list,
			const char *columns, struct error *error)
{
	struct saved *saved = &monitor->saved;
	char *before = NULL;

	if (strlen(columns) > LONGEST_LIST)
		return fail(error, "The screen has too many columns (remove some)");
	replace_string(&before, saved_columns(saved, name, list));
	saved_set_columns(saved, monitor->config, name, list, columns);
	saved_apply(saved, monitor->config);
	struct plan *plan = monitor_plan(monitor, monitor->config, name, error);
	bool planned = plan;

	if (!planned) {
		saved_set_columns(saved, monitor->config, name, list, before);
		saved_apply(saved, monitor->config);
	}
	plan_free(plan);
	free(before);
	return planned;
}

bool screen_edit(struct monitor *monitor, const struct setup_request *request, struct error *error)
{
	/* The name may be the configuration's own, which the edit frees. */
	char *name = xstrdup(request->screen);
	bool done = true;

	if (request->step == SETUP_RESET)
		reset(monitor, name);
	else
		done = set_columns(monitor, name, request->list, request->columns, error);
	/* Setup marks an unknown column itself. */
	*monitor->saved.notice.text = '\0';
	free(name);
	return done;
}
