/* Looks up the names of metrics, screens and events in a configuration. */
#include "config/config.h"

#include "config/constants.h"
#include "config/imported.h"
#include "config/table_metrics.h"
#include "counter/event_list.h"
#include "counter/group.h"
#include "util/message.h"
#include "util/text.h"

void string_list_done(string_list *list)
{
	vec_each(text, list)
		free(*text);
	vec_free(list);
}

void group_defs_done(group_defs *groups)
{
	vec_each(group, groups) {
		vec_each(event, &group->events)
			free(event->name);
		vec_free(&group->events);
		free(group->name);
	}
	vec_free(groups);
}

const string_list *screen_columns(const struct screen_def *screen, unsigned list, bool interactive)
{
	if (screen->saved[list].len)
		return &screen->saved[list];
	if (screen->saved[SCOPE_TASK].len && (list == SCOPE_TASK || !screen->columns[list].len))
		return &screen->saved[SCOPE_TASK];
	if (list == SCOPE_TASK && interactive && screen->interactive_columns.len)
		return &screen->interactive_columns;
	return &screen->columns[screen->columns[list].len ? list : SCOPE_TASK];
}

bool screen_is_saved(const struct screen_def *screen)
{
	for (int list = 0; list < COLUMN_LISTS; list++)
		if (screen->saved[list].len)
			return true;
	return false;
}

void config_save_screen(struct config *config, const char *name, string_list lists[COLUMN_LISTS])
{
	struct section *section = document_find(&config->document, SECTION_SCREEN, name);

	if (!section && lists[SCOPE_TASK].len) {
		section = document_section(&config->document, SECTION_SCREEN, name,
					   (struct place){ "Setup" });
		vec_push(&config->screens)->section = section;
		vec_each(moved, &config->screens)
			((struct section *)moved->section)->definition = moved;
	}
	for (int list = 0; list < COLUMN_LISTS; list++)
		if (section)
			((struct screen_def *)section->definition)->saved[list] = lists[list];
		else
			string_list_done(&lists[list]);
}

/* The screens that were made come last. */
void config_forget_saved_screens(struct config *config)
{
	size_t configured = 0;

	vec_each(screen, &config->screens) {
		for (int list = 0; list < COLUMN_LISTS; list++)
			string_list_done(&screen->saved[list]);
		if (screen_is_made(screen))
			document_remove(&config->document, (struct section *)screen->section);
		else
			configured++;
	}
	config->screens.len = configured;
}

void config_print_warnings(const struct config *config)
{
	struct error warning;

	vec_each(text, &config->warnings) {
		error_set(&warning, "%s", *text);
		report(&warning, 0);
	}
}

int config_field(const struct config *config, const char *name)
{
	bool hidden = config_metric(config, name) ||
		      document_find(&config->document, SECTION_EVENTS, name);

	return hidden ? -1 : field_find(name);
}

const struct metric_def *config_metric(const struct config *config, const char *name)
{
	const struct section *section = document_find(&config->document, SECTION_METRIC, name);

	if (section)
		return section->definition;
	if (config->recorded)
		return input_find(name) < 0 && field_find(name) < 0 ? recorded_metric(config, name)
								    : NULL;
	const struct table_metric *listed = config_find_table_metric(config, name);

	return listed ? config_table_metric(config, listed) : NULL;
}

void metric_def_done(struct metric_def *metric)
{
	formula_done(&metric->formula);
	formula_done(&metric->gate);
	free(metric->text);
	free(metric->gate_text);
}

bool config_formula(const struct config *config, struct formula *formula, char **text,
		    struct error *error)
{
	if (!formula_parse(formula, *text, error))
		return false;
	if (constants_used_by(formula)) {
		char *folded = constants_fold(config, *text, NULL, error);

		if (!folded)
			return false;
		free(*text);
		*text = folded;
		formula_done(formula);
		if (!formula_parse(formula, folded, error))
			return false;
	}
	vec_each(name, &formula->names)
		if (!config_check_name(config, *name, false, error))
			return false;
	return true;
}

static void consider_sections(const struct config *config, enum section_kind kind,
			      struct suggestion *suggestion)
{
	each_section(section, &config->document, kind)
		suggest_consider(suggestion, section->name);
}

const struct screen_def *config_screen(const struct config *config, const char *name,
				       struct error *error)
{
	const struct section *section = document_find(&config->document, SECTION_SCREEN, name);
	struct suggestion suggestion = suggest_for(name);

	if (section)
		return section->definition;
	consider_sections(config, SECTION_SCREEN, &suggestion);
	suggest_error(&suggestion, "screen", "`ptop list screen` shows the known ones", error);
	return NULL;
}

/* Replaces an event's error if one of the configuration's own names is the likelier meaning. */
static void prefer_own_name(const struct suggestion *own, const char *kind, struct error *error)
{
	struct suggestion any = *own;

	if (!*own->best)
		return;
	event_suggest(&any);
	if (any.distance == own->distance)
		suggest_error(own, kind, "", error);
}

static bool parse_event(const struct config *config, const char *name, struct event *event,
			struct error *error)
{
	size_t length = strcspn(name, ":");
	char *base = xstrndup(name, length);
	const struct section *alias = document_find(&config->document, SECTION_EVENTS, base);
	struct suggestion suggestion = suggest_for(name);

	free(base);
	if (alias) {
		*event = *(const struct event *)alias->definition;
		return event_apply_modifiers(event, name + length + !!name[length], error);
	}
	if (event_parse(event, name, error))
		return true;
	consider_sections(config, SECTION_EVENTS, &suggestion);
	prefer_own_name(&suggestion, "event", error);
	return false;
}

static bool is_portable(const struct event *event)
{
	uint32_t type = event->attr.type;

	return event->class == EVENT_TOOL ||
	       (!*event->pmu && (type == PERF_TYPE_HARDWARE || type == PERF_TYPE_SOFTWARE ||
				 type == PERF_TYPE_HW_CACHE));
}

bool config_event(const struct config *config, const char *name, struct event *event,
		  struct error *error)
{
	for (size_t i = 0; config->recorded && i < config->recorded->counters.len; i++) {
		const struct plan_counter *counter = &config->recorded->counters.items[i];

		if (text_iequal(name, counter->name)) {
			*event = counter->event;
			return true;
		}
	}
	if (!parse_event(config, name, event, error))
		return false;
	/* This machine's code for the name may mean another event on the recorded machine. */
	if (config->recorded && !is_portable(event))
		event->encoded = PTOP_UNDEFINED;
	return true;
}

bool config_check_name(const struct config *config, const char *name, bool is_column,
		       struct error *error)
{
	struct suggestion suggestion = suggest_for(name);
	const struct metric_def *metric = config_metric(config, name);
	struct event event;

	if (metric && metric->problem)
		return fail(error, "metric \"%s\" cannot be used: %s", name, metric->problem);
	/* A replay leaves it to the planner to say that a metric of the tables was not recorded. */
	if (metric || config_find_table_metric(config, name) ||
	    (is_column ? field_find(name) : input_find(name)) >= 0 ||
	    config_event(config, name, &event, error))
		return true;
	if (input_find(name) >= 0)
		return fail(error, "\"%s\" is an input of formulas (make a metric of it)", name);
	if (field_find(name) >= 0)
		return fail(error, "\"%s\" is a field, which formulas cannot use", name);
	consider_sections(config, SECTION_METRIC, &suggestion);
	vec_each(listed, &tables_in_force()->metrics)
		suggest_consider(&suggestion, listed->name);
	for (int i = 0; is_column && i < FIELD_COUNT; i++)
		suggest_consider(&suggestion, fields[i].name);
	for (int i = 0; !is_column && i < INPUT_COUNT; i++)
		if (inputs[i].name)
			suggest_consider(&suggestion, inputs[i].name);
	prefer_own_name(&suggestion, is_column ? "column" : "name", error);
	if (!is_column && strchr(name, '-') && !strstr(error->text, "did you mean"))
		text_append(error->text, sizeof(error->text), "; subtraction takes spaces: a - b");
	return false;
}

bool config_check_column(const struct config *config, const char *name, struct error *error)
{
	if (config_check_name(config, name, true, error))
		return true;
	if (text_after(error->text, "unknown event") && !strchr(name, ':')) {
		struct error cause = *error;

		error_set(error, "unknown column%s", text_after(cause.text, "unknown event"));
	}
	return false;
}

static bool add_event(const struct config *config, struct group_def *group,
		      const struct event_list_item *item, struct error *error)
{
	struct event event;

	if (group->events.len == GROUP_MAX_MEMBERS)
		return fail(error, "a group has more than %d events (split it)", GROUP_MAX_MEMBERS);
	if (!config_event(config, item->name, &event, error) ||
	    !event_apply_group_modifiers(&event, item->group_modifiers, error))
		return false;
	*vec_push(&group->events) =
		(struct named_event){ xstrdup(*event.label ? event.label : item->name), event };
	return true;
}

static bool is_topdown(const struct event *event)
{
	const struct member member = { .event = *event };

	return member_needs_slots(&member) || member_is_slots(&member, NULL);
}

/* Intel's top-down events share one register, so in groups of their own they would take turns. */
static void join_topdown_groups(group_defs *groups)
{
	struct group_def *last = &groups->items[groups->len - 1], *before = last - 1;
	const struct event *event = &last->events.items[0].event;

	if (!is_topdown(event) || before->events.len == GROUP_MAX_MEMBERS)
		return;
	vec_each(other, &before->events)
		if (!is_topdown(&other->event) || event_same_source(&other->event, event) ||
		    !event_same_levels(&other->event, event) ||
		    strcmp(other->event.pmu, event->pmu) != 0)
			return;
	*vec_push(&before->events) = last->events.items[0];
	vec_free(&last->events);
	groups->len--;
}

static void keep_name(const struct event_entry *entry, void *names)
{
	*vec_push((string_list *)names) = xstrdup(entry->name);
}

/* Within braces the matches of a pattern join the group. Otherwise each gets a group of its own. */
static bool add_matches(const struct config *config, group_defs *groups,
			struct event_list_item item, bool apart, struct error *error)
{
	string_list names = { 0 };
	bool added = event_each_match(item.name, keep_name, &names, error);

	vec_each(name, &names) {
		if (added && apart && name != names.items)
			vec_push(groups)->scopes = ALL_SCOPES;
		text_copy(item.name, sizeof(item.name), *name);
		added = added && add_event(config, &groups->items[groups->len - 1], &item, error);
		free(*name);
	}
	vec_free(&names);
	return added;
}

bool config_event_groups(const struct config *config, const char *text, group_defs *groups,
			 bool one_group, struct error *error)
{
	struct event_list list = { .at = text };
	struct event_list_item item;
	struct group_def *group = NULL;
	bool after_bare_name = false;
	int result;

	while ((result = event_list_next(&list, &item, error)) > 0) {
		bool bare_name = !one_group && !list.closing_brace;

		if (!group || (item.starts_group && !one_group)) {
			group = vec_push(groups);
			group->scopes = ALL_SCOPES;
		}
		if (event_is_pattern(item.name)
			    ? !add_matches(config, groups, item, bare_name, error)
			    : !add_event(config, group, &item, error))
			return false;
		if (bare_name && after_bare_name)
			join_topdown_groups(groups);
		after_bare_name = bare_name;
	}
	return !result && (group || fail(error, "the list of events is empty (name at least one)"));
}
