#include "tables/source.h"

#include <errno.h>
#include <sys/stat.h>

#include "util/file.h"
#include "util/text.h"
#include "util/whole_file.h"

static bool ends_with(const char *text, const char *end)
{
	return strlen(text) >= strlen(end) && !strcmp(text + strlen(text) - strlen(end), end);
}

/* Archives that were made on a Mac have a hidden "._NAME.json" beside each file. */
bool source_wants(const char *name)
{
	return *name != '.' && (ends_with(name, ".json") || !strcmp(name, SOURCE_MAPFILE));
}

bool source_add(struct source *source, const char *path, char *text, size_t size,
		struct error *error)
{
	struct source_file *file = vec_push(&source->files);

	file->path = xstrdup(path);
	file->text = text;
	file->size = size;
	source->bytes += size;
	return (source->bytes <= SOURCE_MAX_BYTES && source->files.len <= SOURCE_MAX_FILES) ||
	       fail(error, "it has over %u MB or %u files of tables, which is far too many",
		    SOURCE_MAX_BYTES >> 20, SOURCE_MAX_FILES);
}

const char *source_name_in(const struct source *source, const struct source_file *file,
			   const char *folder)
{
	const char *name = text_after(file->path, source->root);

	if (name && *folder) {
		name = text_after(name, folder);
		name = name ? text_after(name, "/") : NULL;
	}
	return name && !strchr(name, '/') ? name : NULL;
}

struct folder_load {
	struct source *source;
	const char *folder;
	struct error *error;
	bool failed;
};

static void load_if_wanted(const char *name, void *context)
{
	struct folder_load *load = context;

	if (load->failed || !source_wants(name))
		return;
	char *path = xasprintf("%s%s%s%s", load->source->root, load->folder,
			       *load->folder ? "/" : "", name);
	size_t size;
	char *text = whole_file_read(path, SOURCE_MAX_FILE_BYTES, &size, load->error);

	if (!text)
		error_prefix(load->error, "%s: ", path + strlen(load->source->root));
	load->failed = !text || !source_add(load->source, path, text, size, load->error);
	free(path);
}

bool source_load_folder(struct source *source, const char *folder, struct error *error)
{
	struct folder_load load = { source, folder, error, false };

	if (!source->on_disk)
		return true;
	vec_each(file, &source->files)
		if (source_name_in(source, file, folder))
			return true;
	if (!directory_each(load_if_wanted, &load, "%s%s", source->root, folder))
		return fail(error, "cannot list its folder \"%s\": %s", folder, strerror(errno));
	return !load.failed;
}

/* The user may name any folder on the way from a kernel's top to the architecture's tables. */
static void find_root_on_disk(struct source *source, const char *path, const char *architecture)
{
	char *way = xasprintf("/tools/perf/pmu-events/arch/%s/", architecture);

	for (const char *rest = way; rest && !source->root; rest = strchr(rest + 1, '/'))
		if (file_exists("%s%s" SOURCE_MAPFILE, path, rest))
			source->root = xasprintf("%s%s", path, rest);
	free(way);
}

static void find_root_in_archive(struct source *source, const char *architecture)
{
	char *end = xasprintf("%s/" SOURCE_MAPFILE, architecture);

	vec_each(file, &source->files)
		if (!source->root && ends_with(file->path, end))
			source->root =
				xstrndup(file->path, strlen(file->path) - strlen(SOURCE_MAPFILE));
	free(end);
}

static int by_path(const void *a, const void *b)
{
	return strverscmp(((const struct source_file *)a)->path,
			  ((const struct source_file *)b)->path);
}

bool source_open(struct source *source, const char *path, const char *architecture,
		 source_progress *progress, void *context, struct error *error)
{
	struct stat status;

	*source = (struct source){ 0 };
	if (stat(path, &status))
		return fail(error, "%s", strerror(errno));
	source->on_disk = S_ISDIR(status.st_mode);
	if (source->on_disk) {
		find_root_on_disk(source, path, architecture);
	} else {
		if (!source_read_archive(source, path, architecture, progress, context, error))
			return false;
		vec_sort(&source->files, by_path);
		find_root_in_archive(source, architecture);
	}
	if (!source->root)
		return fail(error,
			    "it has no pmu-events/arch/%s/" SOURCE_MAPFILE " (name Linux's source "
			    "tree or tarball, or its folder tools/perf/pmu-events)",
			    architecture);
	return source_load_folder(source, "", error);
}

void source_done(struct source *source)
{
	vec_each(file, &source->files) {
		free(file->path);
		free(file->text);
	}
	vec_free(&source->files);
	free(source->root);
}
