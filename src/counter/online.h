/* The CPUs that counters can be opened on. */
#pragma once

#include "util/cpuset.h"

void online_cpus(struct cpuset *cpus);

/* Those that the machine has, online or not. Empty if that is unknown. */
void present_cpus(struct cpuset *cpus);
