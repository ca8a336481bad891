#include "counter/pmu.h"

#include <string.h>

#include "util/file.h"
#include "util/text.h"

static bool read_cpus(struct pmu *pmu, const char *root, const char *file)
{
	char list[4096];

	return file_read_text(list, sizeof(list), "%s" PMU_DIRECTORY "/%s/%s", root, pmu->name,
			      file) &&
	       cpuset_parse(&pmu->cpus, list);
}

static bool read_single(struct pmu *pmu, const char *root, const char *name)
{
	long type;

	*pmu = (struct pmu){ 0 };
	if (strlen(name) >= sizeof(pmu->name) ||
	    !file_read_long(&type, "%s" PMU_DIRECTORY "/%s/type", root, name))
		return false;
	text_copy(pmu->name, sizeof(pmu->name), name);
	pmu->type = (uint32_t)type;
	/* Core PMUs have many names, but only they have a `cpus` file. */
	pmu->core = read_cpus(pmu, root, "cpus");
	pmu->package = !pmu->core && read_cpus(pmu, root, "cpumask");
	pmu->all_cpus = !pmu->core && !pmu->package;
	pmu->core |= !strcmp(name, "cpu");
	return true;
}

size_t pmu_prefix_length(const char *name)
{
	const char *mark = strrchr(name, '_');

	/* Some of Arm's devices are numbered by their address. */
	if (mark && is_digit(mark[1]) && !mark[1 + strspn(mark + 1, "0123456789abcdef")])
		return (size_t)(mark - name);
	return strlen(name);
}

struct instance_search {
	const char *root, *prefix;
	pmu_visitor *visit;
	void *context;
};

static void visit_if_instance(const char *name, void *context)
{
	const struct instance_search *search = context;
	const char *number = text_after(name, search->prefix);
	struct pmu pmu;

	if (number && *number && number == name + pmu_prefix_length(name) &&
	    read_single(&pmu, search->root, name) && !pmu.core)
		search->visit(&pmu, search->context);
}

void pmu_each_instance(const char *root, const char *prefix, pmu_visitor *visit, void *context)
{
	directory_each(visit_if_instance, &(struct instance_search){ root, prefix, visit, context },
		       "%s" PMU_DIRECTORY, root);
}

static void add_instance(const struct pmu *instance, void *context)
{
	struct pmu *sum = context;

	if (!sum->instances)
		*sum = *instance;
	for (size_t i = 0; i < ARRAY_LEN(sum->cpus.words); i++)
		sum->cpus.words[i] |= instance->cpus.words[i];
	sum->instances++;
}

bool pmu_read(struct pmu *pmu, const char *root, const char *name)
{
	if (read_single(pmu, root, name))
		return true;
	if (*name)
		pmu_each_instance(root, name, add_instance, pmu);
	if (pmu->instances)
		text_copy(pmu->name, sizeof(pmu->name), name);
	return pmu->instances;
}

bool pmu_covers(const struct pmu *pmu, int cpu)
{
	return pmu->all_cpus || cpuset_has(&pmu->cpus, cpu);
}

bool pmu_has_cpus(const struct pmu *pmu)
{
	return pmu->all_cpus || cpuset_count(&pmu->cpus);
}

struct core_search {
	struct core_pmus *cores;
	const char *root;
};

static void add_if_core(const char *name, void *context)
{
	struct core_search *search = context;
	struct core_pmus *cores = search->cores;
	struct pmu pmu;

	if (cores->count < MAX_CORE_PMUS && read_single(&pmu, search->root, name) && pmu.core)
		cores->pmus[cores->count++] = pmu;
}

void core_pmus_read(struct core_pmus *cores, const char *root)
{
	struct core_search search = { cores, root };

	cores->count = 0;
	directory_each(add_if_core, &search, "%s" PMU_DIRECTORY, root);
}

size_t core_pmus_index_of(const struct core_pmus *cores, int cpu)
{
	for (size_t i = 0; i < cores->count; i++)
		if (pmu_covers(&cores->pmus[i], cpu))
			return i;
	return 0;
}

const char *pmu_core_type(const char *pmu_name)
{
	static const char *const intel[][2] = {
		{ "cpu_core", "P" },
		{ "cpu_atom", "E" },
		{ "cpu_lowpower", "LP-E" },
	};

	for (size_t i = 0; i < ARRAY_LEN(intel); i++)
		if (!strcmp(pmu_name, intel[i][0]))
			return intel[i][1];
	return text_after(pmu_name, "armv") && strchr(pmu_name, '_') ? strchr(pmu_name, '_') + 1
								     : pmu_name;
}

const char *core_pmus_type_of(const struct core_pmus *cores, int cpu)
{
	for (size_t i = 0; cores->count > 1 && i < cores->count; i++)
		if (pmu_covers(&cores->pmus[i], cpu))
			return pmu_core_type(cores->pmus[i].name);
	return NULL;
}
