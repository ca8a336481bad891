/* The names by which the vendors' tables know a CPU. */
#pragma once

#include "counter/pmu.h"

#define CPU_ID_SIZE 64

struct cpu_id {
	/* As "GenuineIntel-6-8F-8", or Arm's MIDR register, as "0x00000000410fd490". */
	char text[CPU_ID_SIZE];
	char pmu[PMU_NAME_SIZE]; /* the core PMU that the tables' events are for */
};

/* An x86 machine has one, and an Arm machine has one for each core PMU. */
struct cpu_ids {
	struct cpu_id ids[MAX_CORE_PMUS];
	size_t count;
	bool named; /* by PTOP_CPUID */
};

/* The variable PTOP_CPUID overrides what the machine says. */
void cpu_ids_read(struct cpu_ids *ids);

bool cpu_id_is_arm(const char *id);

/* Whether an Arm id is of the same core as `least`, and of that revision or a later one. */
bool cpu_id_arm_matches(const char *id, const char *least);

/* The id without its stepping or revision. */
void cpu_id_of_model(const char *id, char model[CPU_ID_SIZE]);
