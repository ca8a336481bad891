#include "host/socket.h"

#include <limits.h>

#include "util/file.h"

#define TOPOLOGY "%s/sys/devices/system/cpu/cpu%d/topology/"

bool socket_of_cpu(const char *root, int cpu, int *socket, struct cpuset *cpus)
{
	char list[4096];
	long number;

	if (!file_read_long(&number, TOPOLOGY "physical_package_id", root, cpu) || number < 0 ||
	    number >= INT_MAX)
		return false;
	*socket = (int)number;
	/* This older name of package_cpus_list is the one that every kernel has. */
	file_read_text(list, sizeof(list), TOPOLOGY "core_siblings_list", root, cpu);
	if (!cpuset_parse(cpus, list))
		*cpus = (struct cpuset){ { 0 } };
	return true;
}
