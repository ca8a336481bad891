/* Which CPU this is, from /proc/cpuinfo. */
#pragma once

#include <stdbool.h>

struct cpu_model {
	/* As "GenuineIntel-6-8E", or "Arm-41-D49-r0p0" from the maker, part and revision. */
	char id[64];
	char name[96];
	bool is_x86;
	bool hypervisor; /* x86 says so itself */
	bool smt;
	bool hybrid; /* Intel's P-cores and E-cores, with a PMU for each */
};

/* What cannot be read is left empty. */
void cpu_model_read(struct cpu_model *model, const char *root);
