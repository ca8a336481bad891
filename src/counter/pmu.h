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
	size_t instances; /* if not 0, the name is a prefix that stands for so many PMUs */
};

/* More than one on a hybrid CPU. */
struct core_pmus {
	struct pmu pmus[MAX_CORE_PMUS];
	size_t count;
};

/*
 * A device that exists several times has a PMU for each instance, as uncore_imc_0 and uncore_imc_1.
 * Their prefix reads as one PMU, with the first one's type and the CPUs of all.
 */
bool pmu_read(struct pmu *pmu, const char *root, const char *name);

typedef void pmu_visitor(const struct pmu *pmu, void *context);
void pmu_each_instance(const char *root, const char *prefix, pmu_visitor *visit, void *context);

/* The length of the name without an instance's number, such as "_1". */
size_t pmu_prefix_length(const char *name);

bool pmu_covers(const struct pmu *pmu, int cpu);

/* False for a core type none of whose CPUs is online. The kernel then refuses its events. */
bool pmu_has_cpus(const struct pmu *pmu);

void core_pmus_read(struct core_pmus *cores, const char *root);

/* The place in `cores` of a CPU's PMU; 0 unless the CPU is hybrid. */
size_t core_pmus_index_of(const struct core_pmus *cores, int cpu);

/* The kind of core that a CPU is, as "P", "E" or "cortex_a53"; NULL unless the CPU is hybrid. */
const char *core_pmus_type_of(const struct core_pmus *cores, int cpu);

/* The same for the name of a core PMU. */
const char *pmu_core_type(const char *pmu_name);
