#include "tables/import.h"

#include <errno.h>
#include <grp.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "counter/table_file.h"
#include "tables/mapfile.h"
#include "tables/records.h"
#include "util/text.h"
#include "util/whole_file.h"

static const char *mapfile_of(const struct source *source)
{
	vec_each(file, &source->files) {
		const char *name = source_name_in(source, file, "");

		if (name && !strcmp(name, SOURCE_MAPFILE))
			return file->text;
	}
	return "";
}

bool import_read_part(struct import_part *part, struct source *source, const char *cpu_id,
		      const char *origin, struct error *error)
{
	struct records records = { 0 };
	struct mapfile_row row;
	bool valid = mapfile_find(mapfile_of(source), cpu_id, &row, error) &&
		     source_load_folder(source, row.folder, error) &&
		     records_read(&records, source, row.folder, error);
	const struct table_file about = { .model = row.folder,
					  .version = row.version,
					  .source = origin,
					  .imported = time(NULL) };

	*part = (struct import_part){ 0 };
	if (valid)
		part->text = table_file_format(&about, &records.tables, &part->size);
	records_done(&records);
	text_copy(part->cpu_id, sizeof(part->cpu_id), cpu_id);
	text_copy(part->file_id, sizeof(part->file_id), cpu_id);
	if (!row.by_stepping)
		cpu_id_of_model(cpu_id, part->file_id);
	return valid && (part->size <= TABLE_FILE_MAX_BYTES ||
			 fail(error, "its tables come to over %u MB", TABLE_FILE_MAX_BYTES >> 20));
}

/* Under sudo, a file of root's in the user's home would be one that the user cannot replace. */
static bool become_owner(const char *folder, struct error *error)
{
	char *path = xstrdup(folder);
	struct stat status;
	bool found = false;

	while (!geteuid() && *path && !(found = !stat(path, &status) && status.st_uid))
		*strrchr(path, '/') = '\0';
	free(path);
	/* A user namespace may forbid setgroups, and in one an unmapped owner cannot be become. */
	if (!found || (setgroups(0, NULL) && errno == EPERM))
		return true;
	return (!setgid(status.st_gid) && !setuid(status.st_uid)) ||
	       fail(error, "cannot become the owner of %s: %s (import without sudo)", folder,
		    strerror(errno));
}

static bool save_part(const struct import_part *part, const char *folder, struct error *error)
{
	char *path = table_file_path(folder, part->file_id);
	char *for_stepping = table_file_path(folder, part->cpu_id);
	bool saved = whole_file_replace(path, part->text, part->size, error);

	/* An earlier source may have told the steppings apart, and its file would come first. */
	if (saved && strcmp(path, for_stepping) != 0)
		unlink(for_stepping);
	if (!saved)
		text_append(error->text, sizeof(error->text),
			    " (set XDG_DATA_HOME to a folder that you can write in)");
	free(path);
	free(for_stepping);
	return saved;
}

static bool save_parts(const struct import_part *parts, size_t count, struct error *error)
{
	table_folders folders = { 0 };

	table_folders_find(&folders);
	bool saved = (folders.len || fail(error, "there is no home folder (set XDG_DATA_HOME)")) &&
		     become_owner(folders.items[0], error);

	for (size_t i = 0; saved && i < count; i++)
		saved = !parts[i].text || save_part(&parts[i], folders.items[0], error);
	table_folders_done(&folders);
	return saved;
}

/* Linux may have tables for only one of an Arm machine's kinds of core. */
static bool read_parts(struct import_part *parts, struct source *source, const struct cpu_ids *ids,
		       const char *origin, struct error *error)
{
	struct mapfile_row row;
	bool any = false;

	for (size_t i = 0; i < ids->count; i++) {
		if (!mapfile_find(mapfile_of(source), ids->ids[i].text, &row, error))
			continue;
		if (!import_read_part(&parts[i], source, ids->ids[i].text, origin, error))
			return false;
		any = true;
	}
	return any;
}

bool import_tables(const char *path, source_progress *progress, void *context, struct error *error)
{
	struct import_part parts[MAX_CORE_PMUS] = { 0 };
	struct source source;
	struct cpu_ids ids;

	cpu_ids_read(&ids);
	if (!ids.count)
		return fail(error, "ptop cannot tell which CPU this is (name it in PTOP_CPUID)");
	if (!records_supported(error))
		return false;
	char *origin = realpath(path, NULL);
	bool read = source_open(&source, path, cpu_id_is_arm(ids.ids[0].text) ? "arm64" : "x86",
				progress, context, error) &&
		    read_parts(parts, &source, &ids, origin ? origin : path, error);

	source_done(&source);
	free(origin);
	bool imported = read ? save_parts(parts, ids.count, error)
			     : fail_within(error, "cannot import %s: ", path);

	for (size_t i = 0; i < ids.count; i++)
		free(parts[i].text);
	return imported;
}
