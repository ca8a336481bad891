/* The directory that stands for a cgroup when counters are opened on it. */
#pragma once

#include "util/error.h"

/* A descriptor, or a negative errno. The name is a path from the hierarchy's root. */
int cgroup_dir_open(const char *name, struct error *error);
