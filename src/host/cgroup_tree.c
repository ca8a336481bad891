#include "host/cgroup_tree.h"

#include <dirent.h>
#include <stdio.h>
#include <sys/stat.h>

#include "util/file.h"
#include "util/text.h"

#define LINKS_OF_A_LEAF 2

static bool has_option(const char *options, const char *name)
{
	size_t length = strlen(name);

	for (const char *at = options; (at = strstr(at, name)); at++)
		if ((at == options || at[-1] == ',') && strchr(",\n", at[length]))
			return true;
	return false;
}

/* mountinfo writes spaces and the like as \040. */
static void append_unescaped(char *out, const char *text)
{
	while (*text) {
		bool escaped = text[0] == '\\' && is_digit(text[1]) && is_digit(text[2]) &&
			       is_digit(text[3]);

		text_append(out, PATH_MAX, "%c",
			    escaped ? (text[1] - '0') << 6 | (text[2] - '0') << 3 | (text[3] - '0')
				    : *text);
		text += escaped ? 4 : 1;
	}
}

static void consider_mount(struct cgroup_mount *mount, const char *root, char *line)
{
	const char *type = strstr(line, " - cgroup");
	const char *options = type ? strrchr(type, ' ') + 1 : "";
	enum cgroup_kind kind = !type                               ? CGROUP_NONE
				: text_after(type, " - cgroup2 ")   ? CGROUP_V2
				: has_option(options, "perf_event") ? CGROUP_V1_PERF_EVENT
				: has_option(options, "cpuacct")    ? CGROUP_V1_CPUACCT
								    : CGROUP_NONE;
	const char *fields[5] = { NULL };

	for (size_t i = 0; i < ARRAY_LEN(fields); i++)
		fields[i] = strsep(&line, " ");
	if (kind >= mount->kind || !line)
		return;
	mount->kind = kind;
	*mount->top = '\0';
	/* A mount from outside this cgroup namespace has a top like "/../..". */
	if (strcmp(fields[3], "/") != 0 && !text_after(fields[3], "/.."))
		append_unescaped(mount->top, fields[3]);
	text_copy(mount->directory, sizeof(mount->directory), root);
	append_unescaped(mount->directory, fields[4]);
}

void cgroup_mount_find(struct cgroup_mount *mount, const char *root)
{
	char *path = xasprintf("%s/proc/self/mountinfo", root);
	FILE *file = fopen(path, "re");
	char *line = NULL;
	size_t size = 0;

	mount->kind = CGROUP_NONE;
	while (file && getline(&line, &size, file) > 0)
		consider_mount(mount, root, line);
	if (file)
		fclose(file);
	free(line);
	free(path);
}

static void add_children(const struct cgroup_mount *mount, size_t parent, cgroup_entries *entries)
{
	struct cgroup_entry own = entries->items[parent];
	char *path = xasprintf("%s%s", mount->directory, own.below);
	struct stat status;
	DIR *directory =
		stat(path, &status) || status.st_nlink == LINKS_OF_A_LEAF ? NULL : opendir(path);

	for (const struct dirent *entry; directory && (entry = readdir(directory));)
		if (entry->d_type == DT_DIR && strcmp(entry->d_name, ".") != 0 &&
		    strcmp(entry->d_name, "..") != 0)
			*vec_push(entries) = (struct cgroup_entry){
				entry->d_ino, own.id, xasprintf("%s/%s", own.below, entry->d_name)
			};
	if (directory)
		closedir(directory);
	free(path);
}

void cgroup_walk(const struct cgroup_mount *mount, cgroup_entries *entries)
{
	struct stat status;

	cgroup_entries_done(entries);
	if (mount->kind == CGROUP_NONE || stat(mount->directory, &status))
		return;
	*vec_push(entries) = (struct cgroup_entry){ status.st_ino, 0, xstrdup("") };
	for (size_t i = 0; i < entries->len; i++)
		add_children(mount, i, entries);
}

void cgroup_entries_done(cgroup_entries *entries)
{
	vec_each(entry, entries)
		free(entry->below);
	vec_free(entries);
}

bool cgroup_read_cpu_time(const struct cgroup_mount *mount, const char *below, uint64_t *cpu_ns)
{
	char text[64];

	if (mount->kind != CGROUP_V2 ||
	    !file_read_text(text, sizeof(text), "%s%s/cpu.stat", mount->directory, below) ||
	    !text_after(text, "usage_usec "))
		return false;
	*cpu_ns = 1000 * strtoull(text + strlen("usage_usec "), NULL, 10);
	return true;
}
