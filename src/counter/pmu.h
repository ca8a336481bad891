/* The PMUs that sysfs describes. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "util/cpuset.h"

#define PMU_DIRECTORY "/sys/bus/event_source/devices"
#define PMU_NAME_SIZE 64
#define MAX_CORE_PMUS 8

struct pmu {
	char name[PMU_NAME_SIZE];
	uint32_t type;
	bool core;     /* counts a core's own work, as cycles and instructions */
	bool package;  /* counts for a whole package, through one CPU of each */
	bool all_cpus; /* else `cpus` says where it opens */
	struct cpuset cpus;
};

/* More than one on a hybrid CPU. */
struct core_pmus {
	struct pmu pmus[MAX_CORE_PMUS];
	size_t count;
};

bool pmu_read(struct pmu *pmu, const char *root, const char *name);
bool pmu_covers(const struct pmu *pmu, int cpu);

/* False for a core type none of whose CPUs is online. The kernel then refuses its events. */
bool pmu_has_cpus(const struct pmu *pmu);

void core_pmus_read(struct core_pmus *cores, const char *root);

/* The place in `cores` of a CPU's PMU; 0 unless the CPU is hybrid. */
size_t core_pmus_index_of(const struct core_pmus *cores, int cpu);

/* The kind of core that a CPU is, as "P", "E" or "cortex_a53"; NULL unless the CPU is hybrid. */
const char *core_pmus_type_of(const struct core_pmus *cores, int cpu);
