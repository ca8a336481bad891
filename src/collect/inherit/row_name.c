#include "collect/inherit/row_name.h"

#include <stdio.h>

#include "counter/kernel.h"
#include "host/proc.h"
#include "util/file.h"
#include "util/text.h"

#define CPU_DIRECTORY "%s/sys/devices/system/cpu/cpu%d"
#define LEVEL_BITS 15
#define CGROUP_BITS 19

/* 0 where the machine has no such level. */
static unsigned topology_id(int cpu, const char *level)
{
	long id = 0;

	file_read_long(&id, CPU_DIRECTORY "/topology/%s_id", kernel_root(), cpu, level);
	return id < 0 ? 0 : (unsigned)id;
}

static void name_by_topology(struct row_name *row, enum stat_split split, int cpu)
{
	static const struct {
		const char *level, *mark;
		enum stat_split last_for;
	} levels[] = {
		{ "physical_package", "S", SPLIT_SOCKET },
		{ "die", "-D", SPLIT_DIE },
		{ "core", "-C", SPLIT_CORE },
	};

	for (size_t i = 0; i < ARRAY_LEN(levels); i++) {
		unsigned id = topology_id(cpu, levels[i].level);

		row->key = (row->key << LEVEL_BITS) + id;
		text_append(row->label, sizeof(row->label), "%s%u", levels[i].mark, id);
		if (split == levels[i].last_for)
			return;
	}
}

static void take_if_node(const char *name, void *node)
{
	const char *number = text_after(name, "node");

	if (number)
		text_to_long(number, 0, INT32_MAX, node);
}

void row_name_cpu(struct row_name *row, enum stat_split split, int cpu)
{
	long node = 0;

	*row = (struct row_name){ .cpu = cpu, .cgroup = row->cgroup };
	if (split == SPLIT_CPU) {
		row->key = (uint64_t)cpu;
		snprintf(row->label, sizeof(row->label), "CPU%d", cpu);
	} else if (split == SPLIT_NODE) {
		directory_each(take_if_node, &node, CPU_DIRECTORY, kernel_root(), cpu);
		row->key = (uint64_t)node;
		snprintf(row->label, sizeof(row->label), "N%ld", node);
	} else if (split != SPLIT_NONE) {
		name_by_topology(row, split, cpu);
	}
	row->key = row->key << CGROUP_BITS | row->cgroup;
}

void row_name_thread(struct row_name *row, enum stat_split split, pid_t tid)
{
	struct proc_stat stat = { .name = "unknown" };

	if (split != SPLIT_THREAD)
		return;
	row->key = (uint64_t)tid;
	if (proc_read_stat(tid, tid, &stat) || !*row->label)
		snprintf(row->label, sizeof(row->label), "%s-%d", stat.name, tid);
}
