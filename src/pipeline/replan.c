#include "pipeline/replan.h"

#include "config/planner.h"
#include "config/screen_use.h"
#include "model/memory_rule.h"
#include "util/text.h"

static bool has_column(const struct plan *plan, const char *name)
{
	for (int scope = 0; scope < SCOPE_COUNT; scope++)
		vec_each(column, &plan->columns[scope])
			if (text_iequal(name, plan_name_of(plan, *column)) ||
			    plan_column_has_title(plan, *column, name))
				return true;
	return field_find(name) >= 0;
}

static struct plan_request request_like(const struct plan *recorded, const char *screen)
{
	return (struct plan_request){ screen,
				      .scopes = recorded->scopes,
				      .headlines = true,
				      .headline_scope = recorded->headline_scope,
				      .cgroups = true,
				      .drill_down = true };
}

bool replan_make(const struct replan *replan, const struct recorded_tick *recorded,
		 struct plan **plan, struct error *error)
{
	const char *own_screen = recorded->plan->screen;
	bool same_screen =
		!replan->screen || (own_screen && text_iequal(replan->screen, own_screen));

	*plan = NULL;
	if (!replan->reconfigured && same_screen &&
	    (!*replan->sort || has_column(recorded->plan, replan->sort)))
		return true;
	struct config *config =
		config_load_for(replan->config, recorded->plan, recorded->about->cpu_id, error);

	if (!config)
		return false;
	struct plan_request request = request_like(recorded->plan, replan->screen);

	/* A screen that only the recorder's machine knows gives way to a column for each event. */
	if (same_screen)
		request.screen =
			own_screen && config_screen(config, own_screen, error) ? own_screen : NULL;
	request.rules = replan->config;
	request.rules_from = replan->config;
	request.extra_column = *replan->sort ? replan->sort : NULL;
	*plan = plan_new(config, &request, error);
	config_free(config);
	if (*plan && recorded->about->memory_unread && plan_judges_memory(*plan)) {
		plan_free(*plan);
		*plan = NULL;
		error_set(error, "an alert needs rss, which was not recorded (use `ptop record`)");
	}
	return *plan;
}

static bool was_counted(const struct plan *plan, size_t counter, enum scope scope, void *context)
{
	const struct tick *tick = context;

	(void)plan;
	return tick->counters[scope].items[counter].status == PTOP_EXACT;
}

void replan_list_screens(const struct replan *replan, const struct recorded_tick *recorded,
			 string_list *names)
{
	const char *own_screen = recorded->plan->screen;
	struct error error;
	struct config *config =
		config_load_for(replan->config, recorded->plan, recorded->about->cpu_id, &error);

	for (size_t i = 0; config && i < config->screens.len; i++) {
		const char *name = config->screens.items[i].section->name;
		struct plan_request request = request_like(recorded->plan, name);
		struct plan *plan = plan_new(config, &request, &error);
		bool chosen = replan->screen && text_iequal(name, replan->screen);

		if (plan && !(own_screen && text_iequal(name, own_screen)) &&
		    (chosen || screen_is_of_use(config, plan, was_counted, (void *)recorded->tick)))
			*vec_push(names) = xstrdup(name);
		plan_free(plan);
	}
	config_free(config);
}
