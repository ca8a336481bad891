/* A cgroup's last name in short form: "nginx" for nginx.service, "docker 0123456789ab". */
#pragma once

#include <stddef.h>

void cgroup_short_name(char *text, size_t size, const char *path);
