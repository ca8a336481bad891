#include "host/cgroup_tree.h"

#include <dirent.h>
#include <stdio.h>
#include <sys/stat.h>

#include "util/file.h"
#include "util/text.h"

#define LINKS_OF_A_LEAF 2

static int compare_ids(const void *a, const void *b)
{
	return ORDER(((const struct cgroup_entry *)a)->id, ((const struct cgroup_entry *)b)->id);
}

/* They go in order of id, which a recording stores in far fewer bytes than the kernel's order. */
static void add_children(const struct cgroup_mount *mount, size_t parent, cgroup_entries *entries)
{
	struct cgroup_entry own = entries->items[parent];
	char *path = xasprintf("%s%s", mount->directory, own.below);
	size_t first = entries->len;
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
	qsort(entries->items + first, entries->len - first, sizeof(*entries->items), compare_ids);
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
