#include "counter/cgroup_dir.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "counter/kernel.h"
#include "util/text.h"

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

static enum cgroup_kind kind_of_mount(const char *line, const char *controller)
{
	const char *type = strstr(line, " - cgroup");
	const char *options = type ? strrchr(type, ' ') + 1 : "";

	if (type && text_after(type, " - cgroup2 "))
		return CGROUP_V2;
	if (controller)
		return has_option(options, controller) ? CGROUP_V1_NAMED : CGROUP_NONE;
	if (has_option(options, "perf_event"))
		return CGROUP_V1_PERF_EVENT;
	return has_option(options, "cpuacct") ? CGROUP_V1_CPUACCT : CGROUP_NONE;
}

static void consider_mount(struct cgroup_mount *mount, const char *root, const char *controller,
			   char *line)
{
	enum cgroup_kind kind = kind_of_mount(line, controller);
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
	cgroup_mount_find_for(mount, root, NULL);
}

void cgroup_mount_find_for(struct cgroup_mount *mount, const char *root, const char *controller)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/proc/self/mountinfo", root);
	FILE *file = fopen(path, "re");
	char *line = NULL;
	size_t size = 0;

	mount->kind = CGROUP_NONE;
	while (file && getline(&line, &size, file) > 0)
		consider_mount(mount, root, controller, line);
	if (file)
		fclose(file);
	free(line);
}

int cgroup_dir_open(const char *name, struct error *error)
{
	struct cgroup_mount mount;
	char path[2 * PATH_MAX]; /* so that a name that is too long is refused, not cut */

	cgroup_mount_find(&mount, kernel_root());
	if (mount.kind > CGROUP_V2) {
		error_set(error, "no cgroup hierarchy is mounted "
				 "(as root: mount -t cgroup2 cgroup2 /sys/fs/cgroup)");
		return -ENOENT;
	}
	snprintf(path, sizeof(path), "%s/%s", mount.directory, name);
	int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	int cause = errno;

	if (fd >= 0)
		return fd;
	error_set(error, "cannot open cgroup \"%.200s\": %m (name a directory under %s)", name,
		  mount.directory + strlen(kernel_root()));
	return -cause;
}
