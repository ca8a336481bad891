#include "config/saved.h"

#include "config/state_file.h"
#include "config/values.h"
#include "util/hash.h"
#include "util/text.h"

#define OVER_SIZE 48

static const char heading[] =
	"; ptop writes this file, to remember what was chosen on its screen. Deleting it is safe.\n"
	"; Its lines can be copied into ptop.ini, where a later edit wins over them.\n";

static const enum key list_keys[COLUMN_LISTS] = {
	[SCOPE_TASK] = KEY_COLUMNS,
	[SCOPE_CPU] = KEY_CPU_COLUMNS,
	[COLUMNS_OF_CGROUPS] = KEY_CGROUP_COLUMNS,
	[COLUMNS_OF_THREADS] = KEY_THREAD_COLUMNS,
};

static const char *text_of(const struct document *document, enum section_kind kind,
			   const char *name, enum key key)
{
	const struct section *section = document_find(document, kind, name);

	return section ? section_text(section, key) : NULL;
}

/* Built-in values are left out, so that a new version of ptop is not taken for an edit. */
static const char *users_text(const struct section *section, enum key key)
{
	const struct setting *setting = section ? &section->settings[key] : NULL;

	return setting && setting->value && !setting->place.built_in ? setting->value : NULL;
}

/* Gives "KEY:HASH" for what the user's files say about a key, or nothing if they are silent. */
static void describe_configured(char over[OVER_SIZE], const struct config *config,
				enum section_kind kind, const char *name, enum key key)
{
	const struct section *section = document_find(&config->document, kind, name);
	const char *own = users_text(section, key);
	const char *other =
		key == KEY_COLUMNS ? users_text(section, KEY_INTERACTIVE_COLUMNS) : NULL;
	char *both = xasprintf("%s\n%s", own ? own : "", other ? other : "");

	*over = '\0';
	if (own || other)
		snprintf(over, OVER_SIZE, "%s:%08x", key_name(key), hash_text(both));
	free(both);
}

/* Copies the key's item of a section's saved_over to `own`, and gives the other items. */
static char *split_over(const struct section *section, enum key key, char own[OVER_SIZE])
{
	const char *text = section_text(section, KEY_SAVED_OVER);
	char *copy = xstrdup(text ? text : "");
	size_t size = strlen(copy) + 2 + OVER_SIZE;
	char *others = xcalloc(size, 1);

	*own = '\0';
	for (char *rest = copy, *item; (item = strsep(&rest, " "));) {
		const char *after = text_after(item, key_name(key));

		if (after && *after == ':')
			text_copy(own, OVER_SIZE, item);
		else if (*item)
			text_append(others, size, "%s ", item);
	}
	free(copy);
	return others;
}

static bool is_empty(const struct section *section)
{
	for (int key = 0; key < KEY_COUNT; key++)
		if (section->settings[key].value)
			return false;
	return true;
}

static void make_change(struct document *document, const struct saved_change *change)
{
	struct section *section =
		document_section(document, change->kind, change->name, (struct place){ "" });
	char old[OVER_SIZE];
	char *others = split_over(section, change->key, old);
	char *over = xasprintf("%s%s", others, change->value ? change->over : "");

	replace_string(&section->settings[change->key].value, change->value);
	replace_string(&section->settings[KEY_SAVED_OVER].value, *over ? text_trim(over) : NULL);
	if (is_empty(section))
		document_remove(document, section);
	free(others);
	free(over);
}

static void free_change(struct saved_change *change)
{
	free(change->name);
	free(change->value);
	free(change->over);
}

static void change(struct saved *saved, const struct config *config, enum section_kind kind,
		   const char *name, enum key key, const char *value)
{
	char over[OVER_SIZE];

	describe_configured(over, config, kind, name, key);
	struct saved_change made = { kind, xstrdup(name), key, value ? xstrdup(value) : NULL,
				     xstrdup(over) };

	make_change(&saved->document, &made);
	vec_each(earlier, &saved->unwritten) {
		if (earlier->kind == kind && earlier->key == key &&
		    text_iequal(earlier->name, made.name)) {
			free_change(earlier);
			*earlier = made;
			return;
		}
	}
	*vec_push(&saved->unwritten) = made;
}

const char *saved_setting(const struct saved *saved, const struct config *config, enum key key)
{
	const char *value = text_of(&saved->document, SECTION_PTOP, "", key);

	return value ? value : text_of(&config->document, SECTION_PTOP, "", key);
}

void saved_set(struct saved *saved, const struct config *config, enum key key, const char *value)
{
	change(saved, config, SECTION_PTOP, "", key, value);
}

void saved_set_columns(struct saved *saved, const struct config *config, const char *screen,
		       unsigned list, const char *columns)
{
	change(saved, config, SECTION_SCREEN, screen, list_keys[list], columns);
}

const char *saved_columns(const struct saved *saved, const char *screen, unsigned list)
{
	return text_of(&saved->document, SECTION_SCREEN, screen, list_keys[list]);
}

/* Whether a name is known may differ from run to run, so only a value's form is checked. */
static bool is_well_formed(const struct section *section, enum key key)
{
	const char *value = section_text(section, key);
	string_list names = { 0 };
	struct error ignored;
	double seconds;

	if (section->kind == SECTION_PTOP)
		return key == KEY_DELAY ? parse_delay(value, &seconds, &ignored)
					: check_choice_setting(key, value, &ignored);
	bool valid = section->kind != SECTION_SCREEN || key == KEY_SAVED_OVER || key == KEY_HELP ||
		     parse_list(value, &names, &ignored);

	string_list_done(&names);
	return valid;
}

/* Takes in what it can of a file's text. False if it had to leave anything out. */
static bool read_document(struct document *document, const char *text)
{
	bool whole = reader_salvage_text(document, text);

	for (int kind = 0; kind < SECTION_KINDS; kind++) {
		each_section(section, document, kind) {
			for (int key = 0; key < KEY_COUNT; key++) {
				if (!section_text(section, (enum key)key) ||
				    is_well_formed(section, (enum key)key))
					continue;
				replace_string(&section->settings[key].value, NULL);
				whole = false;
			}
		}
	}
	return whole;
}

void saved_load(struct saved *saved, const char *config_path)
{
	*saved = (struct saved){ .path = state_file_path(config_path) };
	char *text =
		saved->path ? state_file_read(saved->path, &saved->damaged, &saved->notice) : NULL;

	saved->damaged |= text && !read_document(&saved->document, text);
	free(text);
}

static char *merge_changes(const char *text, bool *damaged, void *context)
{
	const struct saved *saved = context;
	struct document document = { 0 };
	char *merged = NULL;
	size_t size;
	FILE *out = open_memstream(&merged, &size);

	*damaged |= !read_document(&document, text);
	vec_each(unwritten, &saved->unwritten)
		make_change(&document, unwritten);
	if (out) {
		fputs(heading, out);
		document_print(&document, out);
		fclose(out);
	}
	document_done(&document);
	return merged;
}

static void forget_unwritten(struct saved *saved)
{
	vec_each(unwritten, &saved->unwritten)
		free_change(unwritten);
	vec_free(&saved->unwritten);
}

bool saved_write(struct saved *saved, struct error *error)
{
	char *kept = NULL;

	if (!saved->unwritten.len && !saved->damaged)
		return true;
	if (!saved->path)
		return fail(error, "Cannot save the settings, because HOME is not set");
	bool written = state_file_update(saved->path, merge_changes, saved, &kept, error);

	if (kept)
		error_set(
			&saved->notice,
			"The saved settings were damaged. ptop uses what it could read, and has kept the old file as %s.",
			kept);
	free(kept);
	if (!written)
		return fail_within(error, "Cannot save the settings in %s%s: ", saved->path,
				   saved->damaged ? ", which is damaged" : "");
	saved->damaged = false;
	forget_unwritten(saved);
	return true;
}

void saved_done(struct saved *saved)
{
	forget_unwritten(saved);
	document_done(&saved->document);
	free(saved->path);
}

static bool is_outdated(const struct config *config, const struct section *section, enum key key)
{
	char then[OVER_SIZE], now[OVER_SIZE];

	free(split_over(section, key, then));
	describe_configured(now, config, section->kind, section->name, key);
	return strcmp(then, now) != 0;
}

/* They have to leave the file, or an edit that went back to the old value would be ignored. */
static void forget_outdated(struct saved *saved, const struct config *config,
			    enum section_kind kind)
{
	VEC(struct saved_change) outdated = { 0 };

	each_section(section, &saved->document, kind)
		for (enum key key = 0; key < KEY_COUNT; key++)
			if (key != KEY_SAVED_OVER && section_text(section, key) &&
			    is_outdated(config, section, key))
				*vec_push(&outdated) =
					(struct saved_change){ kind, xstrdup(section->name), key };
	vec_each(old, &outdated) {
		change(saved, config, kind, old->name, old->key, NULL);
		error_set(
			&saved->notice,
			"The configuration has changed \"%s\"%s%s, which replaces the saved choice.",
			key_name(old->key), *old->name ? " of the screen " : "", old->name);
		free_change(old);
	}
	vec_free(&outdated);
}

/* An unknown name stays in the list, since it may be known again in another run. */
static void take_list(struct saved *saved, const struct config *config, const char *text,
		      bool of_cpus, string_list *names)
{
	struct error error;
	bool any_known = false;

	parse_list(text, names, &error);
	vec_each(name, names) {
		int field = config_field(config, *name);

		if (config_check_column(config, *name, &error))
			any_known |= of_cpus || field < 0 || fields[field].for_tasks;
		else if (!*saved->notice.text)
			error_set(
				&saved->notice,
				"The saved column \"%.80s\" is not known here, and is left out. F2 can remove it.",
				*name);
	}
	if (!any_known)
		string_list_done(names);
}

static void apply_screen(struct saved *saved, struct config *config, const struct section *section)
{
	string_list lists[COLUMN_LISTS] = { 0 };

	for (int list = 0; list < COLUMN_LISTS; list++)
		if (section_text(section, list_keys[list]))
			take_list(saved, config, section_text(section, list_keys[list]),
				  list == SCOPE_CPU, &lists[list]);
	config_save_screen(config, section->name, lists);
}

void saved_apply(struct saved *saved, struct config *config)
{
	struct error ignored;

	forget_outdated(saved, config, SECTION_PTOP);
	forget_outdated(saved, config, SECTION_SCREEN);
	config_forget_saved_screens(config);
	each_section(section, &saved->document, SECTION_SCREEN)
		apply_screen(saved, config, section);
	const char *screen = text_of(&saved->document, SECTION_PTOP, "", KEY_SCREEN);

	if (screen && !text_iequal(screen, "auto") && !config_screen(config, screen, &ignored) &&
	    !*saved->notice.text)
		error_set(&saved->notice,
			  "The saved screen \"%.80s\" is not known here. Choose another.", screen);
	parse_delay(saved_setting(saved, config, KEY_DELAY), &config->delay, &ignored);
}
