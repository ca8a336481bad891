/* Shortens the last part of a cgroup's path, as in "nginx" or "docker 0123456789ab". */
#pragma once

#include <stddef.h>

void cgroup_short_name(char *text, size_t size, const char *path);

/* Returns the path, or if that is long its short name in the buffer. */
const char *cgroup_brief_path(char *buffer, size_t size, const char *path);
