#include "counter/cpu_id.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "counter/kernel.h"
#include "counter/online.h"
#include "util/file.h"
#include "util/text.h"

#define MIDR_VARIANT_AND_REVISION UINT64_C(0xf0000f)
#define USUAL_ARM_PMU "armv8_pmuv3_0"

bool cpu_id_is_arm(const char *id)
{
	return text_iafter(id, "0x");
}

static unsigned long number_at(const char *cpuinfo, const char *key)
{
	const char *value = find_key(cpuinfo, key);

	return value ? strtoul(value, NULL, 10) : 0;
}

static bool read_x86(struct cpu_id *id)
{
	char cpuinfo[1024]; /* the first CPU's first lines */

	file_read_text(cpuinfo, sizeof(cpuinfo), "%s/proc/cpuinfo", kernel_root());
	const char *vendor = find_key(cpuinfo, "vendor_id");

	if (vendor)
		snprintf(id->text, sizeof(id->text), "%.*s-%lu-%lX-%lX", (int)strcspn(vendor, "\n"),
			 vendor, number_at(cpuinfo, "cpu family"), number_at(cpuinfo, "model"),
			 number_at(cpuinfo, "stepping"));
	return vendor;
}

static void add_arm(struct cpu_ids *ids, const char *named, const char *pmu, int cpu)
{
	struct cpu_id *id = &ids->ids[ids->count];

	text_copy(id->pmu, sizeof(id->pmu), pmu);
	if (named)
		text_copy(id->text, sizeof(id->text), named);
	else
		file_read_text(id->text, sizeof(id->text),
			       "%s/sys/devices/system/cpu/cpu%d/regs/identification/midr_el1",
			       kernel_root(), cpu);
	ids->count += cpu_id_is_arm(id->text);
}

void cpu_ids_read(struct cpu_ids *ids)
{
	const char *named = secure_getenv("PTOP_CPUID");
	struct core_pmus cores;
	struct cpuset online;

	named = named && *named ? named : NULL;
	*ids = (struct cpu_ids){ .ids[0].pmu = "cpu", .named = named };
	if (named)
		text_copy(ids->ids[0].text, CPU_ID_SIZE, named);
	if (named ? !cpu_id_is_arm(named) : read_x86(&ids->ids[0])) {
		ids->count = 1;
		return;
	}
	core_pmus_read(&cores, kernel_root());
	online_cpus(&online);
	for (size_t i = 0; i < cores.count && !(named && i); i++)
		add_arm(ids, named, cores.pmus[i].name, cpuset_first(&cores.pmus[i].cpus));
	if (!cores.count)
		add_arm(ids, named, USUAL_ARM_PMU, cpuset_first(&online));
}

bool cpu_id_arm_matches(const char *id, const char *least)
{
	uint64_t own, other;

	/* The variant has higher bits than the revision, so one comparison covers both. */
	return text_to_u64(id, &own) && text_to_u64(least, &other) &&
	       !((own ^ other) & ~MIDR_VARIANT_AND_REVISION) && own >= other;
}

void cpu_id_of_model(const char *id, char model[CPU_ID_SIZE])
{
	uint64_t midr;
	int dashes = 0;

	text_copy(model, CPU_ID_SIZE, id);
	if (cpu_id_is_arm(id) && text_to_u64(id, &midr))
		snprintf(model, CPU_ID_SIZE, "0x%016" PRIx64, midr & ~MIDR_VARIANT_AND_REVISION);
	for (char *at = model; *at; at++)
		if (*at == '-' && ++dashes == 3)
			*at = '\0';
}
