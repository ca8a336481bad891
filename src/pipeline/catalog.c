#include "pipeline/catalog.h"

#include "config/planner.h"
#include "config/table_metrics.h"
#include "counter/kernel.h"
#include "doctor/availability.h"
#include "util/text.h"

#define STEAL_INPUT INPUT_BIT(INPUT_STEAL_TIME)

struct catalog {
	const struct config *config;
	struct collector *collector; /* paused while an event is tried; may be NULL */
	catalog_entries listed;
	catalog_entries asked; /* each name that catalog_find has been given */
	struct availability availability;
};

static struct catalog_entry *add(catalog_entries *entries, const char *kind, const char *name,
				 const char *title, const char *meaning)
{
	struct catalog_entry *entry = xcalloc(1, sizeof(*entry));

	*entry = (struct catalog_entry){ xstrdup(name), xstrdup(title && *title ? title : name),
					 xstrdup(meaning ? meaning : ""), kind };
	*vec_push(entries) = entry;
	return entry;
}

static void add_event(const struct event_entry *event, void *context)
{
	struct catalog *catalog = context;

	add(&catalog->listed, event->kind == KIND_TRACEPOINT ? "tracepoint" : "event", event->name,
	    NULL, event->description);
}

static void pause_counting(const struct catalog *catalog, bool paused)
{
	if (catalog->collector)
		collector_pause(catalog->collector, paused);
}

struct catalog *catalog_new(const struct config *config, struct collector *collector)
{
	struct catalog *catalog = xcalloc(1, sizeof(*catalog));

	*catalog = (struct catalog){ config, collector };
	for (int i = 0; i < FIELD_COUNT; i++)
		if (config_field(config, fields[i].name) >= 0)
			add(&catalog->listed, "field", fields[i].name, fields[i].title,
			    fields[i].help);
	each_section(section, &config->document, SECTION_METRIC) {
		const char *help = section_text(section, KEY_HELP);

		add(&catalog->listed, "metric", section->name, section_text(section, KEY_TITLE),
		    help && *help ? help : section_text(section, KEY_FORMULA));
	}
	vec_each(metric, &tables_in_force()->metrics) {
		char name[EVENT_NAME_SIZE];

		config_table_metric_name(config, metric, name, sizeof(name));
		add(&catalog->listed, "vendor's metric", name, NULL,
		    *metric->summary ? metric->summary : metric->formula);
	}
	for (enum event_kind kind = 0; kind < KIND_COUNT; kind++)
		event_each(kind, add_event, catalog);
	each_section(section, &config->document, SECTION_EVENTS)
		add(&catalog->listed, "short name of an event", section->name, NULL,
		    section_text(section, KEY_EVENTS));
	pause_counting(catalog, true);
	availability_init(&catalog->availability);
	pause_counting(catalog, false);
	return catalog;
}

static void free_entries(catalog_entries *entries)
{
	vec_each(entry, entries) {
		free((*entry)->name);
		free((*entry)->title);
		free((*entry)->meaning);
		free(*entry);
	}
	vec_free(entries);
}

void catalog_free(struct catalog *catalog)
{
	if (!catalog)
		return;
	free_entries(&catalog->listed);
	free_entries(&catalog->asked);
	availability_done(&catalog->availability);
	free(catalog);
}

static struct catalog_entry *find_in(const catalog_entries *entries, const char *name)
{
	vec_each(entry, entries)
		if (text_iequal((*entry)->name, name))
			return *entry;
	return NULL;
}

struct catalog_entry *catalog_find(struct catalog *catalog, const char *name)
{
	struct catalog_entry *entry = find_in(&catalog->listed, name);
	struct error error;

	entry = entry ? entry : find_in(&catalog->asked, name);
	if (entry)
		return entry;
	bool known = config_check_column(catalog->config, name, &error);

	entry = add(&catalog->asked, known ? "event" : "column", name, NULL,
		    known ? "The event as it was typed." : error.text);
	for (int list = 0; !known && list < COLUMN_LISTS; list++)
		entry->states[list] = COLUMN_UNKNOWN;
	return entry;
}

enum match {
	MATCH_WHOLE,
	MATCH_START,
	MATCH_NAME,
	MATCH_MEANING,
	MATCH_NONE
};

static enum match match_of(const struct catalog_entry *entry, const string_list *words)
{
	enum match worst = MATCH_WHOLE;

	vec_each(word, words) {
		if (text_iequal(entry->name, *word) || text_iequal(entry->title, *word))
			continue;
		if (text_iafter(entry->name, *word) || text_iafter(entry->title, *word))
			worst = worst > MATCH_START ? worst : MATCH_START;
		else if (text_icontains(entry->name, *word) || text_icontains(entry->title, *word))
			worst = worst > MATCH_NAME ? worst : MATCH_NAME;
		else if (text_icontains(entry->meaning, *word) || text_iequal(entry->kind, *word))
			worst = MATCH_MEANING;
		else
			return MATCH_NONE;
	}
	return worst;
}

void catalog_search(struct catalog *catalog, const char *text, catalog_entries *found)
{
	catalog_entries ranks[MATCH_NONE] = { 0 };
	string_list words = { 0 };
	char *copy = xstrdup(text);

	for (char *rest = copy, *word; (word = strsep(&rest, " "));)
		if (*word)
			*vec_push(&words) = word;
	vec_each(entry, &catalog->listed) {
		enum match match = match_of(*entry, &words);

		/* The kernel has thousands of tracepoints, which would bury what was meant. */
		if (match == MATCH_NAME && !strcmp((*entry)->kind, "tracepoint"))
			match = MATCH_MEANING;
		if (match != MATCH_NONE)
			*vec_push(&ranks[match]) = *entry;
	}
	found->len = 0;
	for (int rank = 0; rank < MATCH_NONE; rank++) {
		vec_each(entry, &ranks[rank])
			*vec_push(found) = *entry;
		vec_free(&ranks[rank]);
	}
	if (!found->len && words.len == 1) {
		struct catalog_entry *typed = catalog_find(catalog, words.items[0]);

		if (typed->states[SCOPE_TASK] != COLUMN_UNKNOWN)
			*vec_push(found) = typed;
	}
	vec_free(&words);
	free(copy);
}

static bool list_has_field(unsigned list, enum field field)
{
	if (list == COLUMNS_OF_CGROUPS)
		return field == FIELD_COVERAGE || field == FIELD_BUDGET || field == FIELD_CGROUP;
	return list == SCOPE_CPU ? fields[field].for_cpus : fields[field].for_tasks;
}

static unsigned inputs_lacking_in(unsigned list)
{
	if (list == SCOPE_CPU)
		return BYTE_INPUTS | CGROUP_INPUTS | ~(INPUT_BIT(FIRST_SUMMED_INPUT) - 1);
	return STEAL_INPUT | (list == COLUMNS_OF_CGROUPS ? BYTE_INPUTS : CGROUP_INPUTS);
}

/* A metric comes after those that it refers to, so one pass backward finds them all. */
static unsigned inputs_of(const struct plan *plan, struct ref column, enum scope scope)
{
	bool *used = xcalloc(plan->metrics.len + 1, sizeof(*used));
	unsigned found = 0;

	used[column.kind == REF_METRIC ? column.index : plan->metrics.len] = true;
	for (size_t i = plan->metrics.len; i--;) {
		vec_each(operand, &plan->metrics.items[i].value.operands[scope]) {
			if (used[i] && operand->kind == REF_METRIC)
				used[operand->index] = true;
			if (used[i] && operand->kind == REF_INPUT)
				found |= INPUT_BIT(operand->index);
		}
	}
	free(used);
	return found;
}

static enum column_state state_of_counter(struct catalog *catalog,
					  const struct plan_counter *counter, enum scope scope)
{
	const struct event *event = &counter->event;
	struct pmu pmu;

	if (counter->proc_fallback && scope == SCOPE_TASK)
		return COLUMN_WORKS;
	enum finding finding = availability_of(&catalog->availability, event);

	if (finding == FOUND_NOT_SUPPORTED)
		return COLUMN_NOT_SUPPORTED;
	if (scope == SCOPE_TASK && *event->pmu && pmu_read(&pmu, kernel_root(), event->pmu) &&
	    pmu.package)
		return COLUMN_OTHER_VIEW;
	if (finding >= FOUND_DENIED || (scope == SCOPE_CPU && event->class != EVENT_TOOL &&
					!catalog->availability.examination.counts_cpus))
		return COLUMN_DENIED;
	return finding == FOUND_OK ? COLUMN_WORKS : COLUMN_UNRELIABLE;
}

static enum column_state try_column(struct catalog *catalog, const char *name, unsigned list)
{
	enum scope scope = list == SCOPE_CPU ? SCOPE_CPU : SCOPE_TASK;
	struct plan_request request = { .extra_column = name, .scopes = SCOPE_BIT(scope) };
	struct error ignored;
	struct plan *plan = plan_new(catalog->config, &request, &ignored);
	enum column_state worst = plan ? COLUMN_WORKS : COLUMN_NOT_SUPPORTED;

	if (!plan)
		return worst;
	if (plan->counters.len)
		pause_counting(catalog, true);
	vec_each(column, &plan->columns[scope]) {
		if (inputs_of(plan, *column, scope) & inputs_lacking_in(list))
			worst = COLUMN_OTHER_VIEW;
		for (size_t i = 0; worst < COLUMN_NOT_SUPPORTED && i < plan->counters.len; i++) {
			enum column_state state =
				plan_uses_counter(plan, *column, scope, i)
					? state_of_counter(catalog, &plan->counters.items[i], scope)
					: COLUMN_WORKS;

			worst = state > worst ? state : worst;
		}
	}
	if (plan->counters.len)
		pause_counting(catalog, false);
	plan_free(plan);
	return worst;
}

enum column_state catalog_state(struct catalog *catalog, struct catalog_entry *entry, unsigned list)
{
	if (entry->states[list] != COLUMN_UNTRIED)
		return entry->states[list];
	int field = config_field(catalog->config, entry->name);

	entry->states[list] = field < 0 ? try_column(catalog, entry->name, list)
			      : list_has_field(list, (enum field)field) ? COLUMN_WORKS
									: COLUMN_OTHER_VIEW;
	return entry->states[list];
}

size_t catalog_screens(const struct catalog *catalog)
{
	return catalog->config->screens.len;
}

struct catalog_screen catalog_screen(const struct catalog *catalog, size_t screen)
{
	const struct screen_def *def = &catalog->config->screens.items[screen];

	return (struct catalog_screen){ def->section->name, section_text(def->section, KEY_HELP),
					screen_is_saved(def), screen_is_made(def) };
}

/* A list that stands in for another has fields that the other's rows lack. Those are left out. */
catalog_entries catalog_columns(struct catalog *catalog, size_t screen, unsigned list)
{
	const struct screen_def *def = &catalog->config->screens.items[screen];
	const string_list *names = screen_columns(def, list, true);
	bool is_own = def->saved[list].len || def->columns[list].len;
	catalog_entries columns = { 0 };

	vec_each(name, names) {
		struct catalog_entry *entry = catalog_find(catalog, *name);

		if (is_own || config_field(catalog->config, *name) < 0 ||
		    catalog_state(catalog, entry, list) == COLUMN_WORKS)
			*vec_push(&columns) = entry;
	}
	return columns;
}
