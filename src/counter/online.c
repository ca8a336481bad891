#include "counter/online.h"

#include <stdio.h>
#include <unistd.h>

#include "counter/kernel.h"
#include "util/file.h"

void online_cpus(struct cpuset *cpus)
{
	char list[4096];

	/* Some containers mount no /sys. */
	if (!file_read_text(list, sizeof(list), "%s/sys/devices/system/cpu/online", kernel_root()))
		snprintf(list, sizeof(list), "0-%ld", sysconf(_SC_NPROCESSORS_ONLN) - 1);
	cpuset_parse(cpus, list);
}

void present_cpus(struct cpuset *cpus)
{
	char list[4096];

	file_read_text(list, sizeof(list), "%s/sys/devices/system/cpu/present", kernel_root());
	cpuset_parse(cpus, list);
}
