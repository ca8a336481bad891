/* The CPUs that counters can be opened on. */
#pragma once

#include "util/cpuset.h"

void online_cpus(struct cpuset *cpus);
