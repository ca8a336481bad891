#include "host/cgroup_limits.h"

#include <stdlib.h>
#include <string.h>

#include "util/file.h"
#include "util/text.h"

#define NS_PER_US 1000

/* NULL if the cgroup is outside the part of the hierarchy that is mounted. */
static const char *below_mount(const struct cgroup_mount *mount, const char *path)
{
	const char *below = mount->kind == CGROUP_NONE ? NULL : text_after(path, mount->top);

	return below && (!*below || *below == '/') && !text_after(below, "/..") ? below : NULL;
}

static uint64_t number_after(const char *text, const char *key)
{
	const char *at = strstr(text, key);

	return at ? strtoull(at + strlen(key), NULL, 10) : 0;
}

/* "max" in v2 and -1 in v1 mean no limit. Gives whether the file is there. */
static bool read_limit(const struct cgroup_mount *cpu, const char *below,
		       struct cgroup_quota *quota)
{
	bool v2 = cpu->kind == CGROUP_V2;
	char text[64], *period = text;

	if (!file_read_text(text, sizeof(text), "%s%s/%s", cpu->directory, below,
			    v2 ? "cpu.max" : "cpu.cfs_quota_us"))
		return false;
	if (!is_digit(*text))
		return true;
	uint64_t quota_us = strtoull(text, v2 ? &period : NULL, 10);

	if (!v2)
		file_read_text(text, sizeof(text), "%s%s/cpu.cfs_period_us", cpu->directory, below);
	quota->period_ns = NS_PER_US * strtoull(period, NULL, 10);
	quota->quota_ns = quota->period_ns ? NS_PER_US * quota_us : 0;
	return true;
}

bool cgroup_read_quota(const struct cgroup_mount *cpu, const char *path, struct cgroup_quota *quota)
{
	const char *below = below_mount(cpu, path);
	char text[1024];

	*quota = (struct cgroup_quota){ 0 };
	if (!below)
		return false;
	bool has_file = read_limit(cpu, below, quota);

	if (!quota->quota_ns)
		return has_file || file_exists("%s%s", cpu->directory, below);
	if (!file_read_text(text, sizeof(text), "%s%s/cpu.stat", cpu->directory, below))
		return false;
	quota->periods = number_after(text, "nr_periods ");
	quota->throttled_periods = number_after(text, "\nnr_throttled ");
	quota->throttled_ns = cpu->kind == CGROUP_V2
				      ? NS_PER_US * number_after(text, "\nthrottled_usec ")
				      : number_after(text, "\nthrottled_time ");
	return true;
}

bool cgroup_read_pressure(const struct cgroup_mount *unified, const char *path,
			  enum pressure_kind kind, uint64_t *stalled_ns)
{
	static const char *const names[PRESSURE_KINDS] = { "cpu", "io", "memory" };
	const char *below = below_mount(unified, path);
	char text[256];

	if (!below ||
	    !file_read_text(text, sizeof(text), "%s%s/%s.pressure", unified->directory, below,
			    names[kind]) ||
	    !text_after(text, "some "))
		return false;
	*stalled_ns = NS_PER_US * number_after(text, " total=");
	return true;
}

static bool lists_cpu(char *controllers)
{
	while (controllers)
		if (!strcmp(strsep(&controllers, ","), "cpu"))
			return true;
	return false;
}

bool cgroup_of_process(const struct cgroup_mount *cpu, const char *root, pid_t pid,
		       char path[PATH_MAX])
{
	char text[4 * PATH_MAX];

	file_read_text(text, sizeof(text), "%s/proc/%d/cgroup", root, pid);
	for (char *rest = text; rest;) {
		char *line = strsep(&rest, "\n");

		strsep(&line, ":");
		char *controllers = strsep(&line, ":");

		if (line && (cpu->kind == CGROUP_V2 ? !*controllers : lists_cpu(controllers))) {
			text_copy(path, PATH_MAX, line);
			return true;
		}
	}
	return false;
}
