#include "counter/cgroup_dir.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <mntent.h>
#include <stdio.h>
#include <string.h>

#include "counter/kernel.h"
#include "util/text.h"

/* Where the perf_event controller is: a version 1 mount that has it, else version 2. */
static bool find_hierarchy(char directory[PATH_MAX])
{
	char line[2 * PATH_MAX];
	struct mntent mount;

	snprintf(line, sizeof(line), "%s/proc/self/mounts", kernel_root());
	FILE *mounts = setmntent(line, "re");

	*directory = '\0';
	if (!mounts)
		return false;
	while (getmntent_r(mounts, &mount, line, sizeof(line))) {
		bool own = !strcmp(mount.mnt_type, "cgroup") && hasmntopt(&mount, "perf_event");

		if (own || (!*directory && !strcmp(mount.mnt_type, "cgroup2")))
			text_copy(directory, PATH_MAX, mount.mnt_dir);
		if (own)
			break;
	}
	endmntent(mounts);
	return *directory;
}

int cgroup_dir_open(const char *name, struct error *error)
{
	char hierarchy[PATH_MAX];
	char path[2 * PATH_MAX]; /* so that a name that is too long is refused, not cut */

	if (!find_hierarchy(hierarchy)) {
		error_set(error, "no cgroup hierarchy is mounted "
				 "(as root: mount -t cgroup2 cgroup2 /sys/fs/cgroup)");
		return -ENOENT;
	}
	snprintf(path, sizeof(path), "%s%s/%s", kernel_root(), hierarchy, name);
	int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	int cause = errno;

	if (fd >= 0)
		return fd;
	error_set(error, "cannot open cgroup \"%.200s\": %m (name a directory under %s)", name,
		  hierarchy);
	return -cause;
}
