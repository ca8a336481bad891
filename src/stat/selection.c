#include "stat/selection.h"

#include "config/binder.h"
#include "config/planner.h"
#include "counter/kernel.h"
#include "util/file.h"
#include "util/text.h"

/* No file can define it, since a section's name holds no bracket. */
#define METRICS_SCREEN "[-M]"

struct selector {
	struct selection *selection;
	const struct stat_options *options;
	struct config *config; /* loaded only when a name needs it, to start quickly */
	size_t first_unplaced; /* the counters from here on have had no -G yet */
	size_t next_in_list;   /* the counter that a further name of -G would be for */
	struct error *error;
};

static bool load_config(struct selector *selector)
{
	if (!selector->config)
		selector->config = config_load(selector->options->config_path, selector->error);
	return selector->config;
}

static bool bind_events(struct selector *selector, const struct config *config, const char *list)
{
	struct binder binder;
	bool bound = binder_init(&binder, selector->selection->counted.plan, config, list,
				 selector->error);

	binder_done(&binder);
	return bound;
}

static bool add_events(struct selector *selector, const char *list)
{
	static const struct config no_short_names;

	return (!selector->config && bind_events(selector, &no_short_names, list)) ||
	       (load_config(selector) && bind_events(selector, selector->config, list));
}

static bool add_default_events(struct selector *selector)
{
	static const char *const stalls[] = { "stalled-cycles-frontend", "stalled-cycles-backend" };
	char list[256] = "";

	text_append(list, sizeof(list), "%s,context-switches,cpu-migrations,page-faults,cycles",
		    request_names_cpus(&selector->options->request) ? "cpu-clock" : "task-clock");
	for (size_t i = 0; i < ARRAY_LEN(stalls); i++)
		if (file_exists("%s" PMU_DIRECTORY "/cpu/events/%s", kernel_root(), stalls[i]))
			text_append(list, sizeof(list), ",%s", stalls[i]);
	text_append(list, sizeof(list), ",instructions,branches,branch-misses");
	return add_events(selector, list);
}

static bool add_detail(struct selector *selector)
{
	static const char *const levels[] = {
		"L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses",
		("L1-icache-loads,L1-icache-load-misses,dTLB-loads,dTLB-load-misses,"
		 "iTLB-loads,iTLB-load-misses"),
		"L1-dcache-prefetches,L1-dcache-prefetch-misses",
	};
	bool added = true;

	for (size_t i = 0; added && i < selector->options->detail && i < ARRAY_LEN(levels); i++)
		added = add_events(selector, levels[i]);
	return added;
}

static bool check_metric(const struct config *config, const char *name, struct error *error)
{
	struct suggestion suggestion = suggest_for(name);

	if (config_metric(config, name))
		return true;
	each_section(section, &config->document, SECTION_METRIC)
		suggest_consider(&suggestion, section->name);
	suggest_error(&suggestion, "metric", "`ptop list` shows the known ones", error);
	return false;
}

/* The planner is given the metrics as a screen, so that it picks the monitor's own groups. */
static struct plan *plan_metrics(struct selector *selector)
{
	struct screen_def screen = { 0 };
	string_list *names = &screen.columns[SCOPE_TASK];
	struct plan_request request = { .screen = METRICS_SCREEN,
					.scopes = SCOPE_BIT(selector->selection->counted.scope) };
	bool known = true;

	vec_each(list, &selector->options->metric_lists) {
		char *copy = xstrdup(*list);

		for (char *rest = copy; known && rest;) {
			char *name = *vec_push(names) = xstrdup(text_trim(strsep(&rest, ",")));

			known = check_metric(selector->config, name, selector->error);
		}
		free(copy);
	}
	struct section *section = document_section(&selector->config->document, SECTION_SCREEN,
						   METRICS_SCREEN, (struct place){ "-M" });

	screen.section = section;
	section->definition = &screen;
	struct plan *plan = known ? plan_new(selector->config, &request, selector->error) : NULL;

	section->definition = NULL;
	vec_each(name, names)
		free(*name);
	vec_free(names);
	return plan;
}

/* A metric goes beside its first event, and one that needs none beside the elapsed time. */
static bool place_metrics(struct selector *selector)
{
	struct selection *selection = selector->selection;
	const struct plan *plan = selection->counted.plan;
	size_t count = plan->counters.len;
	bool needs_line = false;

	vec_each(column, &plan->columns[selection->counted.scope]) {
		size_t counter = 0;

		if (column->kind != REF_METRIC)
			continue;
		while (counter < count &&
		       !plan_uses_counter(plan, *column, selection->counted.scope, counter))
			counter++;
		needs_line |= counter == count;
		*vec_push(&selection->metrics) = (struct shown_metric){ column->index, counter };
	}
	return !needs_line || add_events(selector, "duration_time");
}

static void extend_cgroups(struct inherit_plan *counted)
{
	while (counted->cgroups.len < counted->plan->counters.len)
		*vec_push(&counted->cgroups) = xstrdup("");
}

/* One name is for all the events since the last -G; a list has a name for each. */
static bool add_cgroups(struct selector *selector, const char *list)
{
	struct inherit_plan *counted = &selector->selection->counted;
	size_t count = counted->plan->counters.len;
	bool for_all = selector->first_unplaced < count && !strchr(list, ',');

	if (!count)
		return fail(selector->error, "-G must follow the -e or -M that it is for");
	extend_cgroups(counted);
	if (selector->first_unplaced < count)
		selector->next_in_list = selector->first_unplaced;
	for (size_t i = selector->first_unplaced; for_all && i < count; i++)
		replace_string(&counted->cgroups.items[i], list);
	selector->first_unplaced = count;
	for (const char *at = list;; at++) {
		size_t length = strcspn(at, ",");

		if (selector->next_in_list == count)
			return fail(selector->error, "-G names more cgroups than there are events "
						     "(repeat the event for each cgroup)");
		char **cgroup = &counted->cgroups.items[selector->next_in_list++];

		free(*cgroup);
		*cgroup = xstrndup(at, length);
		at += length;
		if (!*at)
			return true;
	}
}

static bool check_cgroups(struct selection *selection, struct error *error)
{
	struct inherit_plan *counted = &selection->counted;
	const struct plan *plan = counted->plan;

	if (!counted->cgroups.len)
		return true;
	extend_cgroups(counted);
	for (size_t i = 1; i < plan->counters.len; i++) {
		if (!strcmp(counted->cgroups.items[i], counted->cgroups.items[i - 1]))
			continue;
		if (selection->metrics.len)
			return fail(error,
				    "-M takes one cgroup for all events (run once for each)");
		if (plan->counters.items[i].group == plan->counters.items[i - 1].group)
			return fail(error, "the events of a group must have the same cgroup "
					   "(repeat the group for each)");
	}
	return true;
}

static bool only_packages_count(const struct plan *plan)
{
	bool any = false;

	vec_each(counter, &plan->counters) {
		struct pmu pmu;

		if (counter->event.class == EVENT_TOOL)
			continue;
		if (counter->event.class != EVENT_OTHER ||
		    !pmu_read(&pmu, kernel_root(), counter->event.pmu) || !pmu.package)
			return false;
		any = true;
	}
	return any;
}

static bool select_all(struct selector *selector)
{
	struct inherit_plan *counted = &selector->selection->counted;
	const struct stat_options *options = selector->options;

	if ((options->metric_lists.len || options->config_path) && !load_config(selector))
		return false;
	counted->plan = options->metric_lists.len ? plan_metrics(selector)
						  : xcalloc(1, sizeof(*counted->plan));
	if (!counted->plan)
		return false;
	counted->plan->scopes = ALL_SCOPES;
	counted->metric_groups = counted->plan->groups.len;
	if (!place_metrics(selector))
		return false;
	vec_each(choice, &options->choices)
		if (!(choice->of_cgroups ? add_cgroups : add_events)(selector, choice->list))
			return false;
	return (counted->plan->counters.len || add_default_events(selector)) &&
	       add_detail(selector) && check_cgroups(selector->selection, selector->error);
}

bool selection_init(struct selection *selection, struct stat_options *options, struct error *error)
{
	struct inherit_request *request = &options->request;
	struct selector selector = { .selection = selection, .options = options, .error = error };
	bool on_cpus = request_names_cpus(request) && request->split != SPLIT_THREAD;

	*selection = (struct selection){ .counted.scope = on_cpus ? SCOPE_CPU : SCOPE_TASK };
	bool selected = select_all(&selector);

	config_free(selector.config);
	if (selected && request_counts_command(request) && !selection->metrics.len &&
	    only_packages_count(selection->counted.plan)) {
		request->all_cpus = true;
		selection->counted.scope = SCOPE_CPU;
	}
	return selected;
}

void selection_done(struct selection *selection)
{
	plan_free(selection->counted.plan);
	vec_each(cgroup, &selection->counted.cgroups)
		free(*cgroup);
	vec_free(&selection->counted.cgroups);
	vec_free(&selection->metrics);
}
