#include "stat/selection.h"

#include <regex.h>

#include "config/binder.h"
#include "config/planner.h"
#include "counter/kernel.h"
#include "host/cgroup_tree.h"
#include "stat/metric_names.h"
#include "stat/regroup.h"
#include "stat/smi.h"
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
	size_t first_of_last;  /* the first counter of the latest -e */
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

/* For Intel's transactional memory. Some CPUs list only the first two of its events. */
static bool add_transaction_events(struct selector *selector)
{
	if (!file_exists("%s" PMU_DIRECTORY "/cpu/events/cycles-t", kernel_root()))
		return fail(selector->error, "-T needs an Intel CPU with transactional memory "
					     "(TSX) turned on (leave it out)");
	if (!file_exists("%s" PMU_DIRECTORY "/cpu/events/el-start", kernel_root()) ||
	    !file_exists("%s" PMU_DIRECTORY "/cpu/events/cycles-ct", kernel_root()))
		return add_events(selector,
				  "task-clock,{instructions,cycles,cpu/cycles-t/,cpu/tx-start/}");
	return add_events(selector, "task-clock,{instructions,cycles,cpu/cycles-t/,cpu/tx-start/,"
				    "cpu/el-start/,cpu/cycles-ct/}");
}

/* The ports of different dies share a PMU, and so its counters. */
static bool add_port_events(struct selector *selector)
{
	root_ports *ports = &selector->selection->ports;
	bool added = iostat_find_ports(ports, selector->options->ports, selector->error);

	for (struct root_port *port = ports->items; added && port < ports->items + ports->len;
	     port++) {
		const struct root_port *first = ports->items;

		while (strcmp(first->pmu, port->pmu) != 0)
			first++;
		port->first_counter = first < port
					      ? first->first_counter
					      : selector->selection->counted.plan->counters.len;
		if (first < port)
			continue;
		char *events = iostat_events(port->pmu);

		added = add_events(selector, events);
		free(events);
	}
	return added;
}

/* As in perf, it is for all the events of the latest -e, and adds to their earlier filters. */
static bool add_filter(struct selector *selector, const char *filter)
{
	struct selection *selection = selector->selection;
	struct plan *plan = selection->counted.plan;

	if (selector->first_of_last == plan->counters.len)
		return fail(selector->error, "--filter must follow the -e that it is for");
	for (size_t i = selector->first_of_last; i < plan->counters.len; i++) {
		struct event *event = &plan->counters.items[i].event;

		if (event->class != EVENT_SOFTWARE || event->attr.type != PERF_TYPE_TRACEPOINT)
			return fail(selector->error,
				    "--filter is for tracepoints (give %s another -e)",
				    plan->counters.items[i].name);
		event->filter = *vec_push(&selection->filters) =
			event->filter ? xasprintf("(%s) && (%s)", event->filter, filter)
				      : xstrdup(filter);
	}
	return true;
}

static bool add_topdown(struct selector *selector, string_list *names)
{
	const struct stat_options *options = selector->options;
	struct topdown **tree = &selector->selection->topdown;

	return stat_topdown_choose(tree, selector->config, options->topdown_level,
				   options->core_type, names, selector->error) &&
	       (*tree || metric_names_add_level_one(names, selector->config, selector->error));
}

/* The planner is given the metrics as a screen, so that it picks the monitor's own groups. */
static struct plan *plan_metrics(struct selector *selector)
{
	struct screen_def screen = { 0 };
	string_list *names = &screen.columns[SCOPE_TASK];
	struct plan_request request = { .screen = METRICS_SCREEN,
					.scopes = SCOPE_BIT(selector->selection->counted.scope) };
	bool known = !selector->options->topdown || add_topdown(selector, names);

	request.topdown = selector->selection->topdown ? &screen : NULL;
	vec_each(list, &selector->options->metric_lists)
		known = known && metric_names_add(names, selector->config, *list, selector->error);
	struct section *section = document_section(&selector->config->document, SECTION_SCREEN,
						   METRICS_SCREEN, (struct place){ "-M" });

	screen.section = section;
	section->definition = &screen;
	struct plan *plan = known ? plan_new(selector->config, &request, selector->error) : NULL;

	section->definition = NULL;
	if (plan && request.topdown)
		stat_topdown_entitle(selector->selection->topdown, plan);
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
		*vec_push(&selection->metrics) =
			(struct shown_metric){ column->index, counter,
					       metric_label(selector->config,
							    plan_name_of(plan, *column)) };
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
				    "-M takes one cgroup for all events (use --for-each-cgroup)");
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

static bool add_matching_cgroups(struct inherit_plan *counted, const cgroup_entries *all,
				 const char *pattern, struct error *error)
{
	size_t before = counted->row_cgroups.len;
	regex_t expression;

	if (regcomp(&expression, pattern, REG_NOSUB))
		return fail(error, "\"%s\" is not a regular expression (see regex(7))", pattern);
	vec_each(entry, all) {
		const char *name = *entry->below ? entry->below + 1 : "/";

		if (!regexec(&expression, name, 0, NULL, 0))
			*vec_push(&counted->row_cgroups) = xstrdup(name);
	}
	regfree(&expression);
	return counted->row_cgroups.len > before ||
	       fail(error, "no cgroup matches \"%s\" (write paths with no leading /)", pattern);
}

/* As in perf, one special character makes every name of the list a regular expression. */
static bool add_row_cgroups(struct inherit_plan *counted, const char *list, struct error *error)
{
	bool patterns = strpbrk(list, "{}[]()|*+?^$"), added = true;
	char *copy = xstrdup(list);
	cgroup_entries all = { 0 };
	struct cgroup_mount mount;

	cgroup_mount_find(&mount, kernel_root());
	if (patterns && mount.kind <= CGROUP_V2)
		cgroup_walk(&mount, &all);
	for (char *rest = copy; added && rest;) {
		const char *name = strsep(&rest, ",");

		if (patterns)
			added = add_matching_cgroups(counted, &all, name, error);
		else
			*vec_push(&counted->row_cgroups) = xstrdup(*name ? name : "/");
	}
	cgroup_entries_done(&all);
	free(copy);
	return added;
}

static bool add_choice(struct selector *selector, const struct stat_choice *choice)
{
	if (choice->of_cgroups)
		return add_cgroups(selector, choice->list);
	if (choice->is_filter)
		return add_filter(selector, choice->list);
	selector->first_of_last = selector->selection->counted.plan->counters.len;
	return add_events(selector, choice->list);
}

static bool add_implied_events(struct selector *selector)
{
	const struct stat_options *options = selector->options;

	if (options->null_run)
		return true;
	return (!options->transaction || add_transaction_events(selector)) &&
	       (!options->smi_cost ||
		(smi_check_supported(selector->error) && add_events(selector, SMI_EVENTS))) &&
	       (!options->iostat || add_port_events(selector)) &&
	       (selector->selection->counted.plan->counters.len || add_default_events(selector)) &&
	       add_detail(selector);
}

/* As in perf, --all-user and --all-kernel overrule an event's own modifiers. */
static void choose_mode(struct plan *plan, enum event_mode mode)
{
	vec_each(counter, &plan->counters) {
		if (counter->event.class == EVENT_TOOL)
			continue;
		counter->event.attr.exclude_kernel = mode == MODE_USER;
		counter->event.attr.exclude_user = mode == MODE_KERNEL;
		counter->event.levels_chosen = true;
	}
}

static bool adjust_events(struct selector *selector, size_t first_group)
{
	struct inherit_plan *counted = &selector->selection->counted;
	const struct stat_options *options = selector->options;

	if (options->mode != MODE_ALL)
		choose_mode(counted->plan, options->mode);
	if ((options->one_group && !regroup_as_one(counted, first_group, selector->error)) ||
	    !check_cgroups(selector->selection, selector->error) ||
	    (options->core_type &&
	     !regroup_on_core_type(counted->plan, options->core_type, selector->error)))
		return false;
	if (options->no_merge)
		regroup_by_pmu(counted, first_group);
	return !options->each_cgroup ||
	       add_row_cgroups(counted, options->each_cgroup, selector->error);
}

/* Only then may a metric use events that count for both of a core's hardware threads. */
static bool counts_whole_cores(const struct stat_options *options)
{
	const struct inherit_request *request = &options->request;

	vec_each(choice, &options->choices)
		if (choice->of_cgroups)
			return false;
	return request->all_cpus && !request->cpu_list && !options->each_cgroup &&
	       request->split != SPLIT_CPU && request->split != SPLIT_THREAD;
}

static bool select_all(struct selector *selector)
{
	struct inherit_plan *counted = &selector->selection->counted;
	const struct stat_options *options = selector->options;
	bool has_metrics = options->metric_lists.len || options->topdown;

	if ((has_metrics || options->config_path) && !load_config(selector))
		return false;
	if (has_metrics) {
		/* Nothing is highlighted here, so a threshold's events would be counted in vain. */
		selector->config->table_thresholds = false;
		selector->config->whole_cores = counts_whole_cores(options);
	}
	counted->plan = has_metrics ? plan_metrics(selector) : xcalloc(1, sizeof(*counted->plan));
	if (!counted->plan)
		return false;
	counted->plan->scopes = ALL_SCOPES;
	counted->metric_groups = counted->plan->groups.len;
	counted->metrics_ungrouped = options->metric_no_group;
	if (!place_metrics(selector))
		return false;
	size_t first_typed_group = counted->plan->groups.len;

	selector->first_of_last = counted->plan->counters.len;
	vec_each(choice, &options->choices)
		if (!add_choice(selector, choice))
			return false;
	return add_implied_events(selector) && adjust_events(selector, first_typed_group);
}

bool selection_init(struct selection *selection, struct stat_options *options, struct error *error)
{
	struct inherit_request *request = &options->request;
	struct selector selector = { .selection = selection, .options = options, .error = error };
	bool on_cpus = request_names_cpus(request) && request->split != SPLIT_THREAD;

	*selection = (struct selection){ .counted.scope = on_cpus ? SCOPE_CPU : SCOPE_TASK };
	bool selected = select_all(&selector);

	config_free(selector.config);
	if (!selected || !request_counts_command(request) ||
	    !only_packages_count(selection->counted.plan))
		return selected;
	request->all_cpus = true;
	selection->counted.scope = SCOPE_CPU;
	if (!selection->metrics.len)
		return true;
	/* The metrics were planned for a task. */
	selection_done(selection);
	return selection_init(selection, options, error);
}

void selection_done(struct selection *selection)
{
	plan_free(selection->counted.plan);
	vec_each(cgroup, &selection->counted.cgroups)
		free(*cgroup);
	vec_free(&selection->counted.cgroups);
	vec_each(cgroup, &selection->counted.row_cgroups)
		free(*cgroup);
	vec_free(&selection->counted.row_cgroups);
	vec_each(filter, &selection->filters)
		free(*filter);
	vec_free(&selection->filters);
	vec_free(&selection->ports);
	topdown_free(selection->topdown);
	vec_each(shown, &selection->metrics)
		free(shown->label);
	vec_free(&selection->metrics);
}
