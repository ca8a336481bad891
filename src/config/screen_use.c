#include "config/screen_use.h"

#include "util/text.h"

#define OVERVIEW "overview"

static bool is_on_overview(const struct config *config, const char *name)
{
	const struct section *section = document_find(&config->document, SECTION_SCREEN, OVERVIEW);
	const struct screen_def *overview = section->definition;

	vec_each(column, &overview->columns[SCOPE_TASK])
		if (text_iequal(*column, name))
			return true;
	return false;
}

static bool needs_a_pmu(const struct event *event)
{
	return event->class == EVENT_CORE || event->class == EVENT_OTHER;
}

/*
 * A built-in screen is judged by what it is there for. Its software columns, and those that it
 * repeats from the overview, are only context. A user's screen is kept for any column but CPU%.
 */
bool screen_is_of_use(const struct config *config, const struct plan *plan, counter_test *counts,
		      void *context)
{
	const struct section *section =
		document_find(&config->document, SECTION_SCREEN, plan->screen);
	bool built_in = section->settings[KEY_COLUMNS].place.built_in &&
			!screen_is_saved(section->definition);
	bool repeats = built_in && !text_iequal(plan->screen, OVERVIEW), lacks_some = false;

	for (enum scope scope = 0; scope < SCOPE_COUNT; scope++) {
		vec_each(column, &plan->columns[scope]) {
			const char *name = plan_name_of(plan, *column);
			bool hardware = false, whole = true;

			if (column->kind == REF_FIELD || text_iequal(name, "cpu") ||
			    (repeats && is_on_overview(config, name)))
				continue;
			for (size_t i = 0; whole && i < plan->counters.len; i++) {
				if (!needs_a_pmu(&plan->counters.items[i].event) ||
				    !plan_uses_counter(plan, *column, scope, i))
					continue;
				hardware = true;
				whole = counts(plan, i, scope, context);
			}
			if (whole && (hardware || !built_in))
				return true;
			lacks_some |= !whole;
		}
	}
	return !lacks_some;
}
