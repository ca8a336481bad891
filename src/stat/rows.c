#include "stat/rows.h"

#include <stdio.h>

#include "counter/kernel.h"
#include "host/proc.h"
#include "util/file.h"

#define KEY_FIELD_BITS 21

/* 0 where the machine has no such level. */
static unsigned topology_id(int cpu, const char *level)
{
	long id = 0;

	file_read_long(&id, "%s/sys/devices/system/cpu/cpu%d/topology/%s_id", kernel_root(), cpu,
		       level);
	return id < 0 ? 0 : (unsigned)id;
}

static void name_by_topology(struct row_name *row, enum stat_split split, int cpu)
{
	unsigned socket = topology_id(cpu, "physical_package");

	row->key = socket;
	snprintf(row->label, sizeof(row->label), "S%u", socket);
	if (split == SPLIT_SOCKET)
		return;
	unsigned die = topology_id(cpu, "die");
	unsigned core = topology_id(cpu, "core");

	row->key = (row->key << KEY_FIELD_BITS | die) << KEY_FIELD_BITS | core;
	snprintf(row->label, sizeof(row->label), "S%u-D%u-C%u", socket, die, core);
}

void row_name_update(struct row_name *row, enum stat_split split, struct group_target target)
{
	struct proc_stat stat = { .name = "unknown" };

	if (split == SPLIT_CPU) {
		row->key = (uint64_t)target.cpu;
		snprintf(row->label, sizeof(row->label), "CPU%d", target.cpu);
	} else if (split == SPLIT_THREAD) {
		row->key = (uint64_t)target.pid;
		if (proc_read_stat(target.pid, target.pid, &stat) || !*row->label)
			snprintf(row->label, sizeof(row->label), "%s-%d", stat.name, target.pid);
	} else if (split != SPLIT_NONE) {
		name_by_topology(row, split, target.cpu);
	}
}
