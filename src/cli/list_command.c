/* ptop list */
#include <fnmatch.h>
#include <signal.h>

#include "cli/cli.h"
#include "config/planner.h"
#include "config/table_metrics.h"
#include "doctor/availability.h"
#include "output/json.h"
#include "util/page.h"
#include "util/suggest.h"
#include "util/text.h"

#define NAME_INDENT 30

static const char usage[] =
	"Usage: ptop list [--json | --raw-dump] [--config FILE] [PATTERN...]\n"
	"\n"
	"List events, metrics and screens, each with whether it counts here. PATTERN is\n"
	"part of a name, a glob, or a kind: hardware (hw), cache (hwcache), software (sw),\n"
	"tool, pmu, table, native, tracepoint, alias, metric, metricgroup or screen. What\n"
	"the imported tables hold, native events and tracepoints are many, and are listed\n"
	"only for a PATTERN or with --raw-dump, which prints just the names of the events\n"
	"that count here.\n";

struct lister {
	const struct config *config;
	VEC(const char *) patterns;
	bool names_only;
	struct availability availability;
	struct json json; /* its file is NULL for text */
	struct page page;
	const char *heading; /* to go before the next item */
	size_t found;
};

struct item {
	const char *key; /* "event", "metric" or "screen" */
	const char *kind;
	const char *name, *alias, *description, *status;
	const char *detail_key, *detail;
	const char *problem; /* why a metric of the tables cannot be worked out */
};

static const char *const kind_names[KIND_COUNT][2] = {
	{ "hardware", "Hardware events" }, { "cache", "Cache events" },
	{ "software", "Software events" }, { "tool", "Times" },
	{ "pmu", "PMU events" },           { "table", "Events from the tables" },
	{ "native", "Native events" },     { "tracepoint", "Tracepoints" },
};

static bool matches_pattern(const char *pattern, const char *kind, const char *name)
{
	/* These are perf's words for kinds, each with the kinds that it means. */
	static const char *const perf_kinds[][2] = {
		{ "hw", "hardware" },
		{ "sw", "software tool" },
		{ "hwcache", "cache" },
	};
	const char *after_kind = text_iafter(pattern, kind);

	/* Without tables there are no groups of metrics, so the metrics stand in for them. */
	if (!strcmp(pattern, "metricgroup"))
		return !strcmp(kind, tables_in_force()->metrics.len ? "metricgroup" : "metric");
	for (size_t i = 0; i < ARRAY_LEN(perf_kinds); i++)
		if (!strcmp(pattern, perf_kinds[i][0]))
			return strstr(perf_kinds[i][1], kind);
	return (after_kind && (!*after_kind || !strcmp(after_kind, "s"))) ||
	       text_icontains(name, pattern) || !fnmatch(pattern, name, FNM_CASEFOLD);
}

static bool matches(const struct lister *lister, const char *kind, const char *name,
		    const char *alias)
{
	vec_each(pattern, &lister->patterns)
		if (matches_pattern(*pattern, kind, name) ||
		    (alias && matches_pattern(*pattern, kind, alias)))
			return true;
	return !lister->patterns.len;
}

static void show(struct lister *lister, const struct item *item)
{
	struct json *json = &lister->json;
	const char *description = item->description ? item->description : "";

	lister->found++;
	if (lister->names_only) {
		printf("%s ", item->name);
		return;
	}
	if (!json->out) {
		if (lister->heading)
			page_add_heading(&lister->page, lister->heading);
		lister->heading = NULL;
		page_add_labelled(&lister->page, TONE_PLAIN, NAME_INDENT, item->name,
				  "%s: %s%s%s%s", item->status,
				  item->problem                   ? item->problem
				  : *description || !item->detail ? description
								  : item->detail,
				  item->alias ? " (or " : "", item->alias ? item->alias : "",
				  item->alias ? ")" : "");
		return;
	}
	json_open(json, NULL, '{');
	json_string(json, item->key, item->name);
	json_string(json, "kind", item->kind);
	json_string(json, "status", item->status);
	json_string(json, "description", description);
	if (item->alias)
		json_string(json, "alias", item->alias);
	if (item->detail)
		json_string(json, item->detail_key, item->detail);
	if (item->problem)
		json_string(json, "problem", item->problem);
	json_close(json, '}');
}

static void show_event(struct lister *lister, struct item item)
{
	struct event event;
	struct error error;

	if (!matches(lister, item.kind, item.name, item.alias))
		return;
	/* Trying each of thousands of tracepoints would take a minute, and perf does not either. */
	bool untried = lister->names_only && !strcmp(item.kind, "tracepoint");
	enum finding finding = untried ? FOUND_OK
			       : config_event(lister->config, item.name, &event, &error)
				       ? availability_of(&lister->availability, &event)
				       : FOUND_NOT_SUPPORTED;

	item.key = "event";
	item.status = finding_name(finding);
	if (!lister->names_only || finding != FOUND_NOT_SUPPORTED)
		show(lister, &item);
}

static void visit_event(const struct event_entry *entry, void *lister)
{
	show_event(lister, (struct item){ .kind = kind_names[entry->kind][0],
					  .name = entry->name,
					  .alias = entry->alias,
					  .description = entry->description });
}

static void list_events(struct lister *lister)
{
	int end = lister->patterns.len || lister->names_only ? KIND_COUNT : KIND_TABLE;

	for (int kind = 0; kind < end; kind++) {
		lister->heading = kind_names[kind][1];
		event_each((enum event_kind)kind, visit_event, lister);
	}
	lister->heading = "Short names";
	each_section(section, &lister->config->document, SECTION_EVENTS)
		show_event(lister,
			   (struct item){ .kind = "alias",
					  .name = section->name,
					  .description = section_text(section, KEY_EVENTS) });
}

/* A count that /proc can stand in for is always to be had. */
static enum finding column_finding(struct lister *lister, const struct plan *plan,
				   struct ref column, enum scope scope, bool *has_events)
{
	enum finding worst = FOUND_OK;

	for (size_t i = 0; i < plan->counters.len; i++) {
		const struct plan_counter *counter = &plan->counters.items[i];

		if (counter->proc_fallback || !plan_uses_counter(plan, column, scope, i))
			continue;
		enum finding finding = availability_of(&lister->availability, &counter->event);

		worst = finding > worst ? finding : worst;
		*has_events = true;
	}
	return worst;
}

/* "partial" if some of the columns that need events count, and others do not. */
static const char *plan_status(struct lister *lister, const struct plan_request *request)
{
	struct error error;
	struct plan *plan = plan_new(lister->config, request, &error);
	enum finding worst = plan ? FOUND_OK : FOUND_NOT_SUPPORTED;
	bool any_works = false;

	for (int scope = 0; plan && scope < SCOPE_COUNT; scope++) {
		vec_each(column, &plan->columns[scope]) {
			bool has_events = false;
			enum finding finding = column_finding(lister, plan, *column,
							      (enum scope)scope, &has_events);

			worst = finding > worst ? finding : worst;
			any_works |= has_events && finding == FOUND_OK;
		}
	}
	plan_free(plan);
	return worst != FOUND_OK && any_works ? "partial" : finding_name(worst);
}

static void list_sections(struct lister *lister, enum section_kind kind)
{
	bool metric = kind == SECTION_METRIC;
	const char *word = section_kind_names[kind];

	lister->heading = metric ? "Metrics" : "Screens";
	each_section(section, &lister->config->document, kind) {
		struct plan_request request = { .screen = metric ? NULL : section->name,
						.extra_column = metric ? section->name : NULL,
						.scopes = ALL_SCOPES };

		if (matches(lister, word, section->name, NULL))
			show(lister,
			     &(struct item){
				     word, word, section->name, NULL,
				     section_text(section, KEY_HELP), plan_status(lister, &request),
				     metric ? "formula" : "columns",
				     section_text(section, metric ? KEY_FORMULA : KEY_COLUMNS) });
	}
}

static void show_table_metric(struct lister *lister, const struct table_metric *listed)
{
	const struct metric_def *def = config_table_metric(lister->config, listed);
	struct plan_request request = { .extra_column = def->section->name, .scopes = ALL_SCOPES };

	show(lister,
	     &(struct item){ .key = "metric",
			     .kind = "table",
			     .name = def->section->name,
			     .description = listed->summary,
			     .problem = def->problem,
			     .status = lister->names_only ? "" : plan_status(lister, &request),
			     .detail_key = "formula",
			     .detail = def->problem ? listed->formula : def->text });
}

/* A group's name, as in `ptop list TopdownL2`, lists its metrics. */
static void list_table_metrics(struct lister *lister)
{
	if (!lister->patterns.len)
		return;
	lister->heading = "Metrics from the tables";
	vec_each(listed, &tables_in_force()->metrics) {
		bool wanted = matches(lister, "metric", listed->name, NULL) ||
			      matches(lister, "table", listed->name, NULL);

		vec_each(pattern, &lister->patterns)
			wanted |= table_metric_in_group(listed, *pattern);
		if (wanted)
			show_table_metric(lister, listed);
	}
}

static void show_group_as_json(struct json *json, const char *name)
{
	const struct table_group *group = tables_group(name);

	json_open(json, NULL, '{');
	json_string(json, "group", name);
	json_string(json, "description", group ? group->description : "");
	json_open(json, "metrics", '[');
	vec_each(listed, &tables_in_force()->metrics)
		if (table_metric_in_group(listed, name))
			json_string(json, NULL, listed->name);
	json_close(json, ']');
	json_close(json, '}');
}

/* Nearly all of Intel's groups have the same description, so their metrics say more. */
static void show_group(struct lister *lister, const char *name)
{
	char members[8192] = "", count[32];
	size_t found = 0;

	vec_each(listed, &tables_in_force()->metrics)
		if (table_metric_in_group(listed, name))
			text_append(members, sizeof(members), "%s%s", found++ ? ", " : "",
				    listed->name);
	snprintf(count, sizeof(count), "%zu metric%s", found, found == 1 ? "" : "s");
	show(lister, &(struct item){ .name = name, .description = members, .status = count });
}

static void list_metric_groups(struct lister *lister)
{
	string_list groups = { 0 };

	if (lister->patterns.len)
		table_group_names(&groups);
	lister->heading = "Groups of metrics, for -M";
	vec_each(group, &groups) {
		if (!matches(lister, "metricgroup", *group, NULL))
			continue;
		if (lister->json.out)
			show_group_as_json(&lister->json, *group);
		else
			show_group(lister, *group);
	}
	string_list_done(&groups);
}

static void list_as_json(struct lister *lister)
{
	struct json *json = &lister->json;

	json_open(json, NULL, '{');
	json_whole(json, "version", 1);
	json_open(json, "events", '[');
	list_events(lister);
	json_close(json, ']');
	json_open(json, "metrics", '[');
	list_sections(lister, SECTION_METRIC);
	list_table_metrics(lister);
	json_close(json, ']');
	json_open(json, "metric_groups", '[');
	list_metric_groups(lister);
	json_close(json, ']');
	json_open(json, "screens", '[');
	list_sections(lister, SECTION_SCREEN);
	json_close(json, ']');
	json_close(json, '}');
	putchar('\n');
}

static void report_no_match(struct lister *lister)
{
	struct suggestion suggestion = suggest_for(lister->patterns.items[0]);

	event_suggest(&suggestion);
	vec_each(metric, &lister->config->metrics)
		suggest_consider(&suggestion, metric->section->name);
	vec_each(listed, &tables_in_force()->metrics)
		suggest_consider(&suggestion, listed->name);
	page_add(&lister->page, TONE_PLAIN, "Nothing matches \"%s\".", suggestion.typed);
	if (*suggestion.best)
		page_add(&lister->page, TONE_PLAIN, "Did you mean \"%s\"?", suggestion.best);
	if (!tables_in_force()->files.len)
		page_add(&lister->page, TONE_PLAIN,
			 "perf's names of events and metrics need its tables: see `ptop tables`.");
}

static void list_as_text(struct lister *lister)
{
	list_events(lister);
	list_sections(lister, SECTION_METRIC);
	list_table_metrics(lister);
	list_metric_groups(lister);
	list_sections(lister, SECTION_SCREEN);
	if (!lister->patterns.len)
		page_add_heading(
			&lister->page,
			tables_in_force()->files.len
				? "`ptop list tables`, `metricgroup`, `native` and "
				  "`tracepoint` show more."
				: "`ptop list native` and `ptop list tracepoint` show more.");
	else if (!lister->found)
		report_no_match(lister);
	page_print(&lister->page, stdout, output_width());
	page_done(&lister->page);
}

static void list_names(struct lister *lister)
{
	list_events(lister);
	if (lister->patterns.len)
		list_sections(lister, SECTION_METRIC);
	list_table_metrics(lister);
	list_metric_groups(lister);
	putchar('\n');
}

static int list(struct lister *lister, const char *path)
{
	struct error error;
	struct config *config = config_load(path, &error);

	if (!config)
		return report(&error, EXIT_USAGE);
	config->table_thresholds = false;
	lister->config = config;
	availability_init(&lister->availability);
	if (lister->names_only)
		list_names(lister);
	else if (lister->json.out)
		list_as_json(lister);
	else
		list_as_text(lister);
	availability_done(&lister->availability);
	config_free(config);
	return finish_output(stdout, "standard output", EXIT_SUCCESS);
}

int run_list(int argc, char **argv)
{
	static const struct option known[] = {
		{ "json", no_argument, NULL, 'j' },
		{ "raw-dump", no_argument, NULL, 'r' },
		{ "config", required_argument, NULL, 'c' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	struct lister lister = { 0 };
	const char *path = NULL;
	struct error error;
	bool help = false;
	int option = 0;

	while (optind < argc && option != '?') {
		option = next_option(argc, argv, "h", known, &error);
		if (option == -1 && optind < argc)
			*vec_push(&lister.patterns) = argv[optind++];
		lister.json.out = option == 'j' ? stdout : lister.json.out;
		lister.names_only |= option == 'r';
		path = option == 'c' ? optarg : path;
		help |= option == 'h';
	}
	bool valid = option != '?' &&
		     (!lister.names_only || !lister.json.out ||
		      fail(&error, "--json and --raw-dump cannot be combined (choose one)"));

	signal(SIGPIPE, SIG_IGN);
	int status = !valid ? report(&error, EXIT_USAGE)
		     : help ? print_text(usage)
			    : list(&lister, path);

	vec_free(&lister.patterns);
	return status;
}
