#include "stat/metric_names.h"

#include "config/table_metrics.h"
#include "counter/event_kinds.h"
#include "util/message.h"
#include "util/text.h"

static bool is_in_ini(const struct config *config, const char *name)
{
	return document_find(&config->document, SECTION_METRIC, name);
}

/* On a hybrid CPU, a name stands for the metric of each core type. */
static size_t add_listed(string_list *names, const struct config *config, const char *name,
			 bool is_group)
{
	size_t added = 0;

	vec_each(listed, &tables_in_force()->metrics) {
		if (is_group ? !table_metric_in_group(listed, name)
			     : !text_iequal(listed->name, name))
			continue;
		const struct metric_def *def = config_table_metric(config, listed);

		/* One metric that cannot be worked out should not cost the user its whole group. */
		if (def->problem && is_group) {
			struct error note;

			error_set(&note, "%s is left out, since %s", listed->name, def->problem);
			report(&note, 0);
			continue;
		}
		*vec_push(names) = xstrdup(def->section->name);
		added++;
	}
	return added;
}

static bool explain_unknown(const struct config *config, const char *name, struct error *error)
{
	struct suggestion suggestion = suggest_for(name);
	string_list groups = { 0 };

	each_section(section, &config->document, SECTION_METRIC)
		suggest_consider(&suggestion, section->name);
	vec_each(listed, &tables_in_force()->metrics)
		suggest_consider(&suggestion, listed->name);
	table_group_names(&groups);
	vec_each(group, &groups)
		suggest_consider(&suggestion, *group);
	string_list_done(&groups);
	if (text_iequal(suggestion.best, name))
		return fail(error, "no metric of the group \"%s\" can be used here", name);
	char *otherwise =
		xasprintf("`ptop list` shows the known ones%s%s", table_advice() ? "; " : "",
			  table_advice() ? table_advice() : "");

	/* Without tables, Intel's tma_retiring is no misspelling of retiring. */
	if (table_advice() && text_iafter(name, "tma_"))
		*suggestion.best = '\0';
	suggest_error(&suggestion, "metric", otherwise, error);
	free(otherwise);
	return false;
}

static bool add_name(string_list *names, const struct config *config, const char *name,
		     struct error *error)
{
	if (is_in_ini(config, name) || (strchr(name, '/') && config_metric(config, name))) {
		*vec_push(names) = xstrdup(name);
		return true;
	}
	if (add_listed(names, config, name, false) || add_listed(names, config, name, true))
		return true;
	/* These are the names of the group in perf's tables for Intel and for AMD. */
	if (text_iequal(name, "TopdownL1") || text_iequal(name, "PipelineL1"))
		return metric_names_add_level_one(names, config, error);
	return explain_unknown(config, name, error);
}

bool metric_names_add(string_list *names, const struct config *config, const char *list,
		      struct error *error)
{
	char *copy = xstrdup(list);
	size_t first = names->len;
	bool known = true;

	for (char *rest = copy; known && rest;)
		known = add_name(names, config, text_trim(strsep(&rest, ",")), error);
	for (size_t i = first; known && i < names->len; i++)
		known = config_check_name(config, names->items[i], true, error);
	free(copy);
	return known;
}

/* AMD's CPUs have a fifth share, for the slots that the core's other thread took. */
bool metric_names_add_level_one(string_list *names, const struct config *config,
				struct error *error)
{
	return metric_names_add(names, config,
				"retiring,bad_speculation,frontend_bound,backend_bound", error) &&
	       (!is_in_ini(config, "smt_contention") ||
		metric_names_add(names, config, "smt_contention", error));
}

/* perf puts two spaces between the unit and the name. */
char *metric_label(const struct config *config, const char *name)
{
	const struct table_metric *listed = config_find_table_metric(config, name);

	if (!listed)
		return xstrdup(name);
	const char *gap = *listed->unit ? "  " : "";

	if (table_metric_is_for_core_type(listed))
		return xasprintf("%s%s%s/%s/", listed->unit, gap, listed->pmu, listed->name);
	return xasprintf("%s%s%s", listed->unit, gap, listed->name);
}
