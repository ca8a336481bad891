#include "config/document.h"

#include "util/suggest.h"
#include "util/text.h"

#define IN(kind) (1U << SECTION_##kind)

const char *const section_kind_names[] = { "ptop",   "events", "group", "metric",
					   "screen", "alert",  NULL };

static const struct {
	const char *name;
	unsigned sections;
} keys[KEY_COUNT] = {
	[KEY_DELAY] = { "delay", IN(PTOP) },
	[KEY_SCREEN] = { "screen", IN(PTOP) },
	[KEY_MIN_CPU] = { "min_cpu", IN(PTOP) },
	[KEY_MAX_DESCRIPTORS] = { "max_descriptors", IN(PTOP) },
	[KEY_MAX_SWITCH_COST] = { "max_switch_cost", IN(PTOP) },
	[KEY_HISTORY] = { "history", IN(PTOP) },
	[KEY_MAX_EXPORTED] = { "max_exported", IN(PTOP) },
	[KEY_VIEW] = { "view", IN(PTOP) },
	[KEY_SORT] = { "sort", IN(PTOP) },
	[KEY_CPU_SORT] = { "cpu_sort", IN(PTOP) },
	[KEY_CGROUP_SORT] = { "cgroup_sort", IN(PTOP) },
	[KEY_SOCKET_SORT] = { "socket_sort", IN(PTOP) },
	[KEY_TREE] = { "tree", IN(PTOP) },
	[KEY_THREADS] = { "threads", IN(PTOP) },
	[KEY_KERNEL_THREADS] = { "kernel_threads", IN(PTOP) },
	[KEY_IDLE_TASKS] = { "idle_tasks", IN(PTOP) },
	[KEY_FULL_COMMAND] = { "full_command", IN(PTOP) },
	[KEY_SAVED_OVER] = { "saved_over", IN(PTOP) | IN(SCREEN) },
	[KEY_EVENTS] = { "events", IN(GROUP) },
	[KEY_SCOPE] = { "scope", IN(GROUP) | IN(ALERT) },
	[KEY_TITLE] = { "title", IN(METRIC) },
	[KEY_FORMULA] = { "formula", IN(METRIC) },
	[KEY_DECIMALS] = { "decimals", IN(METRIC) },
	[KEY_WARN] = { "warn", IN(METRIC) },
	[KEY_BAD] = { "bad", IN(METRIC) },
	[KEY_ALERT_WHEN] = { "alert_when", IN(METRIC) },
	[KEY_COLUMNS] = { "columns", IN(SCREEN) },
	[KEY_INTERACTIVE_COLUMNS] = { "interactive_columns", IN(SCREEN) },
	[KEY_CPU_COLUMNS] = { "cpu_columns", IN(SCREEN) },
	[KEY_CGROUP_COLUMNS] = { "cgroup_columns", IN(SCREEN) },
	[KEY_THREAD_COLUMNS] = { "thread_columns", IN(SCREEN) },
	[KEY_ENABLED] = { "enabled", IN(ALERT) },
	[KEY_WHEN] = { "when", IN(ALERT) },
	[KEY_FOR] = { "for", IN(ALERT) },
	[KEY_PROFILE] = { "profile", IN(ALERT) },
	[KEY_RUN] = { "run", IN(ALERT) },
	[KEY_TIMEOUT] = { "timeout", IN(ALERT) },
	[KEY_HELP] = { "help", IN(METRIC) | IN(SCREEN) },
	[KEY_HINT] = { "hint", IN(METRIC) },
};

/*
 * When a later file changes the first key, the second is unset: it was written for the old value.
 */
static const enum key dependent_keys[][2] = {
	{ KEY_FORMULA, KEY_ALERT_WHEN },     { KEY_COLUMNS, KEY_INTERACTIVE_COLUMNS },
	{ KEY_WHEN, KEY_ENABLED },           { KEY_COLUMNS, KEY_CPU_COLUMNS },
	{ KEY_COLUMNS, KEY_CGROUP_COLUMNS }, { KEY_COLUMNS, KEY_THREAD_COLUMNS },
};

static char *lower_case_copy(const char *name)
{
	char *lower_case = xstrdup(name);

	for (char *at = lower_case; *at; at++)
		*at = to_lower(*at);
	return lower_case;
}

struct section *document_find(const struct document *document, enum section_kind kind,
			      const char *name)
{
	char *lower_case = lower_case_copy(name);
	struct section *section;

	HASH_FIND_STR(document->sections[kind], lower_case, section);
	free(lower_case);
	return section;
}

struct section *document_section(struct document *document, enum section_kind kind,
				 const char *name, struct place place)
{
	struct section *section = document_find(document, kind, name);

	if (!section) {
		section = xcalloc(1, sizeof(*section));
		section->kind = kind;
		section->name = xstrdup(name);
		section->lower_case_name = lower_case_copy(name);
		HASH_ADD_KEYPTR(hh, document->sections[kind], section->lower_case_name,
				strlen(name), section);
	}
	section->place = place;
	return section;
}

static void free_section(struct section *section)
{
	for (int key = 0; key < KEY_COUNT; key++)
		free(section->settings[key].value);
	free(section->name);
	free(section->lower_case_name);
	free(section);
}

void document_remove(struct document *document, struct section *section)
{
	HASH_DEL(document->sections[section->kind], section);
	free_section(section);
}

const char *key_name(enum key key)
{
	return keys[key].name;
}

bool section_find_key(const struct section *section, const char *name, enum key *key,
		      struct error *error)
{
	const char *names[KEY_COUNT + 1] = { NULL };
	enum key choices[KEY_COUNT];
	int count = 0;

	for (int i = 0; i < KEY_COUNT; i++) {
		if (keys[i].sections & 1U << section->kind) {
			choices[count] = (enum key)i;
			names[count++] = keys[i].name;
		}
	}
	int choice = suggest_choice(name, names, "key", error);

	if (choice < 0 || choice >= count)
		return false;
	*key = choices[choice];
	return true;
}

bool section_set(struct section *section, enum key key, const char *value, struct place place,
		 struct error *error)
{
	struct setting *setting = &section->settings[key];

	if (setting->value && setting->place.file == place.file)
		return fail(error, "\"%s\" is already set on line %d (remove one of the two)",
			    section->kind == SECTION_EVENTS ? section->name : keys[key].name,
			    setting->place.line);
	bool changed = !setting->value || strcmp(setting->value, value) != 0;

	for (size_t i = 0; changed && i < ARRAY_LEN(dependent_keys); i++) {
		struct setting *dependent = &section->settings[dependent_keys[i][1]];

		if (key == dependent_keys[i][0] && dependent->place.file != place.file)
			replace_string(&dependent->value, NULL);
	}
	replace_string(&setting->value, value);
	setting->place = place;
	return true;
}

static bool needs_quotes(const char *value)
{
	size_t length = strlen(value);

	return strpbrk(value, ";#") || strchr("\"' \t", value[0]) || is_space(value[length - 1]);
}

static void print_setting(FILE *out, const char *key, const char *value)
{
	if (!*value)
		fprintf(out, "%s =\n", key);
	else if (!needs_quotes(value))
		fprintf(out, "%s = %s\n", key, value);
	else if (strchr(value, '"'))
		fprintf(out, "%s = '%s'\n", key, value);
	else
		fprintf(out, "%s = \"%s\"\n", key, value);
}

static void print_section(FILE *out, const struct section *section)
{
	if (section->kind == SECTION_EVENTS) {
		print_setting(out, section->name, section->settings[KEY_EVENTS].value);
		return;
	}
	fprintf(out, "\n[%s%s%s]\n", section_kind_names[section->kind], *section->name ? " " : "",
		section->name);
	for (int key = 0; key < KEY_COUNT; key++)
		if (section->settings[key].value)
			print_setting(out, keys[key].name, section->settings[key].value);
}

void document_print(const struct document *document, FILE *out)
{
	for (int kind = 0; kind < SECTION_KINDS; kind++) {
		if (kind == SECTION_EVENTS && document->sections[kind])
			fputs("\n[events]\n", out);
		each_section(section, document, kind)
			print_section(out, section);
	}
}

void document_done(struct document *document)
{
	for (int kind = 0; kind < SECTION_KINDS; kind++) {
		struct section *section = document->sections[kind];

		HASH_CLEAR(hh, document->sections[kind]);
		for (struct section *next; section; section = next) {
			next = section->hh.next;
			free_section(section);
		}
	}
	vec_each(file, &document->files)
		free(*file);
	vec_free(&document->files);
}
