/* Parses the JSON files with jansson, which is loaded on first use. */
#include "tables/records.h"

#include <dlfcn.h>
#include <jansson.h>

#include "counter/table_file.h"
#include "tables/record.h"
#include "util/text.h"

#define GROUPS_FILE "metricgroups.json"
#define UTF8_BOM "\xef\xbb\xbf"

#define FUNCTIONS(X)              \
	X(json_array_get)         \
	X(json_array_size)        \
	X(json_delete)            \
	X(json_integer_value)     \
	X(json_loadb)             \
	X(json_object_get)        \
	X(json_object_iter)       \
	X(json_object_iter_key)   \
	X(json_object_iter_next)  \
	X(json_object_iter_value) \
	X(json_string_value)

#define DECLARE_POINTER(name) __typeof__(name) *name;

static struct {
	FUNCTIONS(DECLARE_POINTER)
} library;

bool records_supported(struct error *error)
{
	void *handle = dlopen("libjansson.so.4", RTLD_LAZY | RTLD_LOCAL);
	bool whole = handle;

#define FIND(name) whole = whole && (library.name = dlsym(handle, #name));
	FUNCTIONS(FIND)
	return whole || fail(error, "reading JSON needs jansson (install libjansson4)");
}

/* Arm defines its common events once, beside the mapfile, and a model's files name them. */
struct standard {
	const char *name;
	const json_t *object;
};

struct reader {
	struct records *records;
	VEC(json_t *) standard_files;
	VEC(struct standard) standards;
	struct error *error;
};

/* A value of another type comes out as a text that no field of numbers accepts. */
static const char *field_of(const struct record *record, const char *key)
{
	const json_t *value = library.json_object_get(record->object, key);

	if (!value || json_is_null(value))
		return NULL;
	return records_keep(
		record->records,
		json_is_string(value) ? xstrdup(library.json_string_value(value))
		: json_is_integer(value)
			? xasprintf("%lld", (long long)library.json_integer_value(value))
			: xstrdup("?"));
}

static const char *string_in(const json_t *object, const char *key)
{
	return library.json_string_value(library.json_object_get(object, key));
}

static json_t *parse_file(const struct source_file *file, json_type type, struct error *error)
{
	size_t skipped = text_after(file->text, UTF8_BOM) ? strlen(UTF8_BOM) : 0;
	json_error_t fault;
	json_t *root = library.json_loadb(file->text + skipped, file->size - skipped, 0, &fault);

	if (root && json_typeof(root) == type)
		return root;
	if (root) {
		library.json_delete(root);
		error_set(error, "expected a JSON %s", type == JSON_ARRAY ? "list" : "object");
	} else {
		error_set(error, "line %d: %s", fault.line, fault.text);
	}
	return NULL;
}

static int by_name(const void *a, const void *b)
{
	return text_icompare(((const struct standard *)a)->name,
			     ((const struct standard *)b)->name);
}

static bool read_standards(struct reader *reader, const struct source_file *file)
{
	json_t *list = parse_file(file, JSON_ARRAY, reader->error);

	if (!list)
		return false;
	*vec_push(&reader->standard_files) = list;
	for (size_t i = 0; i < library.json_array_size(list); i++) {
		const json_t *object = library.json_array_get(list, i);
		const char *name = string_in(object, "EventName");

		name = name ? name : string_in(object, "MetricName");
		if (name)
			*vec_push(&reader->standards) = (struct standard){ name, object };
	}
	return true;
}

static bool read_record(const struct reader *reader, const json_t *object)
{
	struct record record = { field_of, object, NULL, reader->records }, standard = record;
	const struct standard key = { string_in(object, "ArchStdEvent") };

	if (!json_is_object(object))
		return fail(reader->error, "expected a list of JSON objects");
	if (key.name) {
		const struct standard *found =
			reader->standards.len ? bsearch(&key, reader->standards.items,
							reader->standards.len, sizeof(key), by_name)
					      : NULL;

		if (!found)
			return fail(reader->error, "no file beside the mapfile defines \"%.60s\"",
				    key.name);
		standard.object = found->object;
		record.standard = &standard;
	}
	return record_add(&record, reader->error);
}

static bool read_list(struct reader *reader, const struct source_file *file)
{
	json_t *list = parse_file(file, JSON_ARRAY, reader->error);
	bool valid = list;

	for (size_t i = 0; valid && i < library.json_array_size(list); i++)
		valid = read_record(reader, library.json_array_get(list, i));
	if (list)
		library.json_delete(list);
	return valid;
}

static bool read_groups(struct reader *reader, const struct source_file *file)
{
	struct records *records = reader->records;
	json_t *groups = parse_file(file, JSON_OBJECT, reader->error);

	if (!groups)
		return false;
	for (void *at = library.json_object_iter(groups);
	     at && records->tables.groups.len < TABLE_MAX_METRICS;
	     at = library.json_object_iter_next(groups, at)) {
		const char *text = library.json_string_value(library.json_object_iter_value(at));

		*vec_push(&records->tables.groups) = (struct table_group){
			records_keep(records, xstrdup(library.json_object_iter_key(at))),
			records_keep(records, xstrdup(text ? text : "")),
		};
	}
	library.json_delete(groups);
	return true;
}

/* The standard records are those of the folder "". */
static bool read_folder(struct reader *reader, const struct source *source, const char *folder)
{
	vec_each(file, &source->files) {
		const char *name = source_name_in(source, file, folder);

		if (!name || !strcmp(name, SOURCE_MAPFILE))
			continue;
		bool valid = !*folder                     ? read_standards(reader, file)
			     : !strcmp(name, GROUPS_FILE) ? read_groups(reader, file)
							  : read_list(reader, file);

		if (!valid)
			return fail_within(reader->error,
					   "%s is damaged: ", file->path + strlen(source->root));
	}
	return true;
}

bool records_read(struct records *records, const struct source *source, const char *folder,
		  struct error *error)
{
	struct reader reader = { .records = records, .error = error };
	bool valid = records_supported(error) && read_folder(&reader, source, "");

	vec_sort(&reader.standards, by_name);
	valid = valid && read_folder(&reader, source, folder) &&
		(records->tables.events.len || records->tables.metrics.len ||
		 fail(error, "its folder \"%s\" has no events or metrics", folder));
	if (valid)
		records_link(records);
	vec_each(list, &reader.standard_files)
		library.json_delete(*list);
	vec_free(&reader.standard_files);
	vec_free(&reader.standards);
	return valid;
}

void records_done(struct records *records)
{
	tables_done(&records->tables);
	vec_each(text, &records->texts)
		free(*text);
	vec_free(&records->texts);
}
