/* Which socket a CPU is in. The kernel calls a socket a package. */
#pragma once

#include <stdbool.h>

#include "util/cpuset.h"

/* Gives the socket's number and its online CPUs, or false if /sys does not say. */
bool socket_of_cpu(const char *root, int cpu, int *socket, struct cpuset *cpus);
