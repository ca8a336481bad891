/* What /proc and /sys say about this machine and this process. Any file may be missing. */
#pragma once

#include <limits.h>
#include <stdint.h>

#include "host/cpu_model.h"

#define UNKNOWN_NUMBER LONG_MIN
#define FACT_SIZE 96
#define MAX_PMU_FACTS 48

/* Units of one kind, such as uncore_imc_0 to uncore_imc_7, are one entry. */
struct pmu_fact {
	char name[64];
	unsigned units;
	bool core;
};

struct facts {
	char release[FACT_SIZE];
	char kernel_version[2 * FACT_SIZE];
	char distribution[FACT_SIZE];
	char dmi_vendor[FACT_SIZE], dmi_product[FACT_SIZE], dmi_chassis_tag[FACT_SIZE];
	char dmi_firmware[FACT_SIZE];
	char acpi_maker[sizeof("FIRECK")]; /* only root may read it */
	char hypervisor[FACT_SIZE];        /* its CPUID signature, or what its drivers give away */
	struct cpu_model cpu;
	bool docker, podman, kubernetes;
	char container_manager[FACT_SIZE];
	bool seccomp;
	bool user_namespace; /* capabilities in one count for nothing with perf events */
	bool capabilities_known;
	uint64_t capabilities;
	uint64_t bounding_set; /* what root would have here */
	long paranoid, nmi_watchdog, mlock_kb, max_sample_rate;
	long open_files, locked_bytes; /* hard limits; -1 is unlimited */
	bool has_cgroups;
	struct pmu_fact pmus[MAX_PMU_FACTS];
	unsigned pmu_count;
};

/* With a root other than "", nothing is asked of the CPU that this runs on. */
void facts_read(struct facts *facts, const char *root);

bool facts_have_capability(const struct facts *facts, int capability);
