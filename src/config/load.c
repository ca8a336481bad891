/* Loads the configuration files in order, and checks their values to make the definitions. */
#include <errno.h>
#include <unistd.h>

#include "config/alerts.h"
#include "config/builtin.h"
#include "config/config.h"
#include "config/imported.h"
#include "config/root_file.h"
#include "config/text_file.h"
#include "config/values.h"
#include "counter/kernel.h"
#include "util/pattern.h"
#include "util/text.h"

#define SYSTEM_FILE "/etc/ptop.ini"
#define MAX_DECIMALS 9
#define MAX_DESCRIPTOR_SETTING (1L << 30)
#define MAX_EXPORTED_SETTING 10000
#define CHAIN_BEING_MEASURED (-1)

/* Runs a check on a key's value if the key is set, and names its line on failure. */
#define CHECK(section, key, check)                           \
	(!(value = section_text(section, key)) || (check) || \
	 fail_at((section)->settings[key].place, error))

static bool require(const struct section *section, enum key key, const char *example,
		    struct error *error)
{
	if (section_text(section, key))
		return true;
	error_set(error, "[%s %s] needs a line such as \"%s\"", section_kind_names[section->kind],
		  section->name, example);
	return fail_at(section->place, error);
}

static bool check_default_screen(struct config *config, const char *name, struct error *error)
{
	config->screen = *name && !text_iequal(name, "auto") ? name : NULL;
	return !config->screen || config_screen(config, name, error);
}

static bool check_settings(struct config *config, const struct section *section,
			   struct error *error)
{
	const char *value;
	long descriptors = 0, exported = 0;
	bool valid =
		CHECK(section, KEY_DELAY, parse_delay(value, &config->delay, error)) &&
		CHECK(section, KEY_MIN_CPU, parse_percent(value, &config->min_cpu, error)) &&
		CHECK(section, KEY_MAX_SWITCH_COST,
		      parse_percent(value, &config->max_switch_cost, error)) &&
		CHECK(section, KEY_MAX_DESCRIPTORS,
		      parse_whole(value, 0, MAX_DESCRIPTOR_SETTING, &descriptors, error)) &&
		CHECK(section, KEY_HISTORY, parse_size(value, &config->history_bytes, error)) &&
		CHECK(section, KEY_MAX_EXPORTED,
		      parse_whole(value, 0, MAX_EXPORTED_SETTING, &exported, error)) &&
		CHECK(section, KEY_SCREEN, check_default_screen(config, value, error));

	config->max_descriptors = (size_t)descriptors;
	config->max_exported = (size_t)exported;
	return valid;
}

static bool check_order(const struct config *config, const char *text, struct error *error)
{
	bool reversed;
	const char *column = parse_order(text, &reversed);

	return !column || input_find(column) >= 0 || config_check_column(config, column, error);
}

/* A column to sort by may be any metric or event, so these are checked after those. */
static bool check_view_settings(const struct config *config, const struct section *section,
				struct error *error)
{
	const char *value;

	for (enum key key = KEY_VIEW; key <= KEY_FULL_COMMAND; key++)
		if (!CHECK(section, key,
			   key >= KEY_SORT && key <= KEY_SOCKET_SORT
				   ? check_order(config, value, error)
				   : check_choice_setting(key, value, error)))
			return false;
	return true;
}

/* Replaces the error of a list in which only spaces part some names. */
static bool hint_at_commas(const struct config *config, const char *text, struct error *error)
{
	char *mended = with_commas(text);
	string_list names = { 0 };
	struct error other;
	bool right = strcmp(mended, text) != 0 && parse_list(mended, &names, &other);

	vec_each(name, &names) {
		if (right && !config_check_column(config, *name, &other)) {
			error_set(error, "the list lacks commas, and also: %s", other.text);
			right = false;
		}
	}
	if (right)
		error_set(error, "the list lacks commas (write \"%.200s\")", mended);
	string_list_done(&names);
	free(mended);
	return false;
}

static bool check_free_name(const struct section *section, struct error *error)
{
	const char *name = section->name;
	int field = field_find(name);

	/* Every CSV file has columns named "time" and "status". */
	if ((field < 0 || field > FIELD_BUDGET) && input_find(name) < 0 &&
	    !text_iequal(name, "time") && !text_iequal(name, "status"))
		return true;
	error_set(error, "the name \"%s\" is ptop's own (choose another)", name);
	return fail_at(section->place, error);
}

/* Two events count what a core's other thread does, and td_* count stalls that work can avoid. */
static bool can_stay_at_zero(const struct section *section)
{
	return !strcmp(section->name, "skl_alone") || !strcmp(section->name, "zen_no_turn") ||
	       text_after(section->name, "td_");
}

static bool check_alias(const struct section *section, struct error *error)
{
	const char *value;
	struct event *event = section->definition;
	bool valid = check_free_name(section, error) &&
		     CHECK(section, KEY_EVENTS, event_parse(event, value, error));

	*event->label = '\0';
	/*
	 * A built-in raw code is known to be right, so if it stays at zero, a hypervisor blocks it.
	 */
	if (event->raw && section->settings[KEY_EVENTS].place.built_in) {
		event->raw = false;
		event->must_count = !can_stay_at_zero(section);
	}
	return valid;
}

static bool check_events(struct config *config, const char *value, struct error *error)
{
	char *list = without_quotes(value);
	bool valid = config_event_groups(config, list, &config->groups, true, error);

	free(list);
	return valid || hint_at_commas(config, value, error);
}

static bool check_group(struct config *config, const struct section *section, struct error *error)
{
	const char *value;

	if (!require(section, KEY_EVENTS, "events = cycles, instructions", error) ||
	    !CHECK(section, KEY_EVENTS, check_events(config, value, error)))
		return false;
	struct group_def *group = &config->groups.items[config->groups.len - 1];

	group->name = xstrdup(section->name);
	group->built_in = section->place.built_in;
	return CHECK(section, KEY_SCOPE, parse_scopes(value, &group->scopes, error));
}

static bool check_formula(const struct config *config, struct metric_def *metric, const char *text,
			  struct error *error)
{
	/* The facts of the machine that made a recording are in the recorded formula. */
	const char *recorded =
		config->recorded && (strchr(text, '#') || strstr(text, "has_event") ||
				     strstr(text, "source_count"))
			? recorded_formula(config, metric->section->name)
			: NULL;

	metric->text = xstrdup(recorded ? recorded : text);
	return config_formula(config, &metric->formula, &metric->text, error);
}

/* A gate is a formula with a limit, or else a whole condition, which holds unless it is 0. */
static bool check_gate(const struct config *config, struct metric_def *metric, const char *text,
		       struct error *error)
{
	size_t length = strcspn(text, "<>");

	if (means_none(text))
		return true;
	if (!text[length])
		return fail(error, "expected a comparison, such as \"branches / cpu_time > 1e6\"");
	bool is_condition = strpbrk(text, "&|^");
	size_t start = strspn(text, " \t");

	metric->gate_text =
		text_trim(xstrndup(text + start, (is_condition ? strlen(text) : length) - start));
	metric->gate_limit = (struct threshold){ COMPARE_ABOVE, 0 };
	return config_formula(config, &metric->gate, &metric->gate_text, error) &&
	       (is_condition || parse_threshold(text + length, &metric->gate_limit, error));
}

static bool check_metric(const struct config *config, struct metric_def *metric,
			 struct error *error)
{
	const struct section *section = metric->section;
	const char *value;
	long decimals = -1;
	bool valid =
		check_free_name(section, error) &&
		require(section, KEY_FORMULA, "formula = instructions / cycles", error) &&
		CHECK(section, KEY_FORMULA, check_formula(config, metric, value, error)) &&
		CHECK(section, KEY_WARN, parse_threshold(value, &metric->warn, error)) &&
		CHECK(section, KEY_BAD, parse_threshold(value, &metric->bad, error)) &&
		CHECK(section, KEY_ALERT_WHEN, check_gate(config, metric, value, error)) &&
		CHECK(section, KEY_DECIMALS, parse_whole(value, 0, MAX_DECIMALS, &decimals, error));

	metric->decimals = (int)decimals;
	return valid;
}

/* Such a file has always loaded, so this is no error. */
static void warn_of_thresholds(struct config *config, const struct metric_def *metric)
{
	const struct setting *warn = &metric->section->settings[KEY_WARN];
	const struct setting *bad = &metric->section->settings[KEY_BAD];
	bool rises = metric->warn.comparison >= COMPARE_ABOVE;

	if (!metric->warn.comparison || !metric->bad.comparison ||
	    rises != (metric->bad.comparison >= COMPARE_ABOVE) ||
	    !(rises ? metric->warn.limit > metric->bad.limit
		    : metric->warn.limit < metric->bad.limit))
		return;
	struct place place = warn->place.built_in ? bad->place : warn->place;

	*vec_push(&config->warnings) = xasprintf(
		"%s:%d: warning: in [metric %s], \"warn = %s\" lies beyond \"bad = %s\", so it never applies (%s)",
		place.file, place.line, metric->section->name, warn->value, bad->value,
		warn->place.built_in  ? "set warn too"
		: bad->place.built_in ? "set bad too"
				      : "swap them");
}

/* The metrics that lead to the one being checked, each used by the one before it. */
struct metric_chain {
	const struct metric_def *metrics[MAX_METRIC_CHAIN];
	int length;
};

static bool report_cycle(const struct metric_chain *chain, const struct metric_def *again,
			 struct error *error)
{
	struct place place = again->section->settings[KEY_FORMULA].place;
	bool within = false;

	error_set(error, "metrics refer to each other in a circle: ");
	for (int i = 0; i < chain->length; i++) {
		const struct section *section = chain->metrics[i]->section;

		within |= chain->metrics[i] == again;
		if (within)
			text_append(error->text, sizeof(error->text), "%s -> ", section->name);
		if (within && place.built_in)
			place = section->settings[KEY_FORMULA].place;
	}
	text_append(error->text, sizeof(error->text), "%s (change one formula)",
		    again->section->name);
	return fail_at(place, error);
}

static bool measure_chain(struct config *config, struct metric_def *metric,
			  struct metric_chain *chain, struct error *error)
{
	int longest = 0;

	if (metric->chain == CHAIN_BEING_MEASURED)
		return report_cycle(chain, metric, error);
	if (chain->length + (metric->chain ? metric->chain : 1) > MAX_METRIC_CHAIN) {
		error_set(error, "metrics refer to each other in a circle, or over %d deep",
			  MAX_METRIC_CHAIN);
		return fail_at(metric->section->settings[KEY_FORMULA].place, error);
	}
	if (metric->chain)
		return true;
	metric->chain = CHAIN_BEING_MEASURED;
	chain->metrics[chain->length++] = metric;
	vec_each(name, &metric->formula.names) {
		const struct metric_def *used = config_metric(config, *name);

		/* An imported metric never leads back to an ini file's. */
		if (!used || used->number >= config->metrics.len)
			continue;
		if (!measure_chain(config, &config->metrics.items[used->number], chain, error))
			return false;
		if (used->chain > longest)
			longest = used->chain;
	}
	chain->length--;
	metric->chain = longest + 1;
	return true;
}

static bool check_columns(const struct config *config, const char *text, string_list *columns,
			  struct error *error)
{
	if (!parse_list(text, columns, error))
		return false;
	vec_each(name, columns)
		if (!config_check_column(config, *name, error))
			return hint_at_commas(config, text, error);
	return true;
}

static bool check_screen(const struct config *config, struct screen_def *screen,
			 struct error *error)
{
	const struct section *section = screen->section;
	const char *value;

	return require(section, KEY_COLUMNS, "columns = pid, cpu, command", error) &&
	       CHECK(section, KEY_COLUMNS,
		     check_columns(config, value, &screen->columns[SCOPE_TASK], error)) &&
	       CHECK(section, KEY_INTERACTIVE_COLUMNS,
		     check_columns(config, value, &screen->interactive_columns, error)) &&
	       CHECK(section, KEY_CPU_COLUMNS,
		     check_columns(config, value, &screen->columns[SCOPE_CPU], error)) &&
	       CHECK(section, KEY_CGROUP_COLUMNS,
		     check_columns(config, value, &screen->columns[COLUMNS_OF_CGROUPS], error)) &&
	       CHECK(section, KEY_THREAD_COLUMNS,
		     check_columns(config, value, &screen->columns[COLUMNS_OF_THREADS], error));
}

static void create_definitions(struct config *config)
{
	struct event *alias =
		vec_extend(&config->aliases, HASH_COUNT(config->document.sections[SECTION_EVENTS]));

	each_section(section, &config->document, SECTION_EVENTS)
		section->definition = alias++;
	each_section(section, &config->document, SECTION_METRIC) {
		struct metric_def metric = { .section = section, .number = config->metrics.len };

		*vec_push(&config->metrics) = metric;
	}
	each_section(section, &config->document, SECTION_SCREEN)
		vec_push(&config->screens)->section = section;
	vec_each(metric, &config->metrics)
		((struct section *)metric->section)->definition = metric;
	vec_each(screen, &config->screens)
		((struct section *)screen->section)->definition = screen;
}

static bool config_check(struct config *config, struct error *error)
{
	struct metric_chain chain = { .length = 0 };
	bool valid = true;

	config->imported = xcalloc(1, sizeof(*config->imported));
	config->table_thresholds = true;
	create_definitions(config);
	each_section(section, &config->document, SECTION_PTOP)
		valid = valid && check_settings(config, section, error);
	each_section(section, &config->document, SECTION_EVENTS)
		valid = valid && check_alias(section, error);
	each_section(section, &config->document, SECTION_GROUP)
		valid = valid && check_group(config, section, error);
	vec_each(metric, &config->metrics)
		valid = valid && check_metric(config, metric, error);
	vec_each(metric, &config->metrics)
		valid = valid && measure_chain(config, metric, &chain, error);
	vec_each(screen, &config->screens)
		valid = valid && check_screen(config, screen, error);
	each_section(section, &config->document, SECTION_PTOP)
		valid = valid && check_view_settings(config, section, error);
	vec_each(metric, &config->metrics)
		warn_of_thresholds(config, metric);
	return valid && alerts_check(config, error);
}

static bool merge_file(struct config *config, const char *path, bool optional, struct error *error)
{
	char *text = text_file_load(path, error);
	struct exposed_file exposed;
	bool is_checked = text && !geteuid() && text_icontains(text, "alert");
	bool is_exposed = is_checked && !only_root_can_change(path, &exposed.why);

	/* The file could have been swapped before the check, but not after it. */
	if (is_checked && !is_exposed) {
		free(text);
		text = text_file_load(path, error);
	}
	/* Under sudo or su, HOME may be a directory that this user cannot enter. */
	if (!text)
		return optional && (errno == ENOENT || errno == ENOTDIR ||
				    (errno == EACCES && access(path, F_OK)));
	bool merged = reader_merge_text(&config->document, path, text, false, error);

	if (is_exposed) {
		exposed.name = config->document.files.items[config->document.files.len - 1];
		*vec_push(&config->exposed_files) = exposed;
	}
	free(text);
	return merged;
}

static bool merge_user_file(struct config *config, struct error *error)
{
	const char *base = secure_getenv("XDG_CONFIG_HOME");
	const char *home = secure_getenv("HOME");
	char *path = NULL;

	/* A relative path is ignored, because it would depend on the working directory. */
	if (base && *base == '/')
		path = xasprintf("%s/ptop/ptop.ini", base);
	else if (home && *home == '/')
		path = xasprintf("%s/.config/ptop/ptop.ini", home);
	bool merged = !path || merge_file(config, path, true, error);

	free(path);
	return merged;
}

/* A file's first line may limit it to CPUs whose description matches a ksh-style pattern. */
static bool applies(const struct builtin_file *file, const char *cpu)
{
	const char *line = text_after(file->text, "; applies to: ");
	char pattern[256];

	if (line)
		snprintf(pattern, sizeof(pattern), "%.*s", (int)strcspn(line, "\n"), line);
	return !line || pattern_matches(pattern, cpu);
}

void config_name_cpu(const struct cpu_model *model, char *cpu, size_t size)
{
	snprintf(cpu, size, "%s%s%s", model->id, model->hybrid ? " hybrid" : "",
		 model->smt ? " smt" : "");
}

/* If `cpu` is NULL, this machine's CPU chooses the files. */
static bool merge_builtins(struct config *config, const char *cpu, struct error *error)
{
	struct cpu_model model;
	char own_cpu[sizeof(model.id) + 16];
	bool merged = true;

	if (!cpu) {
		cpu_model_read(&model, kernel_root());
		config_name_cpu(&model, own_cpu, sizeof(own_cpu));
		cpu = own_cpu;
	}
	for (size_t i = 0; merged && i < builtin_file_count; i++) {
		char name[64];

		snprintf(name, sizeof(name), "built-in %s", builtin_files[i].name);
		merged = !applies(&builtin_files[i], cpu) ||
			 reader_merge_text(&config->document, name, builtin_files[i].text, true,
					   error);
	}
	return merged;
}

static struct config *finish(struct config *config, bool merged, struct error *error)
{
	if (merged && config_check(config, error))
		return config;
	config_free(config);
	return NULL;
}

struct config *config_load_for(const char *path, const struct plan *recorded, const char *cpu,
			       struct error *error)
{
	struct config *config = xcalloc(1, sizeof(*config));

	config->recorded = recorded;
	bool merged = merge_builtins(config, cpu, error) &&
		      merge_file(config, SYSTEM_FILE, true, error) &&
		      merge_user_file(config, error) &&
		      (!path || merge_file(config, path, false, error));

	return finish(config, merged, error);
}

struct config *config_load(const char *path, struct error *error)
{
	return config_load_for(path, NULL, NULL, error);
}

struct config *config_from_text(const char *name, const char *text, struct error *error)
{
	struct config *config = xcalloc(1, sizeof(*config));
	bool merged = merge_builtins(config, NULL, error) &&
		      reader_merge_text(&config->document, name, text, false, error);

	return finish(config, merged, error);
}

void config_free(struct config *config)
{
	if (!config)
		return;
	string_list_done(&config->warnings);
	vec_each(metric, &config->metrics)
		metric_def_done(metric);
	if (config->imported)
		imported_free(config->imported);
	vec_each(screen, &config->screens) {
		for (int list = 0; list < COLUMN_LISTS; list++) {
			string_list_done(&screen->columns[list]);
			string_list_done(&screen->saved[list]);
		}
		string_list_done(&screen->interactive_columns);
	}
	alerts_done(config);
	vec_free(&config->aliases);
	vec_free(&config->metrics);
	vec_free(&config->screens);
	group_defs_done(&config->groups);
	document_done(&config->document);
	free(config);
}
