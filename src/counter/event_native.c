/* The CPU maker's event names, through libpfm4. It starts only when such a name is met. */
#include "counter/event_kinds.h" /* brings linux/perf_event.h, which must precede libpfm4's */

#include <perfmon/pfmlib_perf_event.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "counter/kernel.h"
#include "util/file.h"
#include "util/text.h"

#define ARM_FIRST_OWN_CODE 0x40
#define INTEL_EVENT_AND_UMASK UINT64_C(0xffff)
#define INTEL_CMASK UINT64_C(0xff000000)

static bool ready;

static void initialise(void)
{
	ready = pfm_initialize() == PFM_SUCCESS;
}

static bool start(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, initialise);
	return ready;
}

static pfm_pmu_info_t table_of(int index)
{
	pfm_event_info_t info = { .size = sizeof(info) };
	pfm_pmu_info_t table = { .name = "", .size = sizeof(table) };

	if (pfm_get_event_info(index, PFM_OS_NONE, &info) == PFM_SUCCESS)
		pfm_get_pmu_info(info.pmu, &table);
	return table;
}

static void adopt_if_same_type(const char *name, void *context)
{
	struct event *event = context;
	struct pmu pmu;

	if (pmu_read(&pmu, kernel_root(), name) && pmu.type == event->attr.type &&
	    pmu.core == (event->class == EVENT_CORE))
		sysfs_adopt(event, name);
}

/* libpfm4's "arm_ac53" and "arm_n1" are Linux's "armv8_cortex_a53" and "armv8_neoverse_n1". */
static void adopt_arm_core(struct event *event, const char *model, const struct core_pmus *cores)
{
	char ending[PMU_NAME_SIZE];

	if (text_after(model, "ac"))
		snprintf(ending, sizeof(ending), "_cortex_a%s", text_after(model, "ac"));
	else
		snprintf(ending, sizeof(ending), "_%s", model);
	for (size_t i = 0; i < cores->count; i++) {
		const char *found = strstr(cores->pmus[i].name, ending);

		if (found && !strcmp(found, ending))
			sysfs_adopt(event, cores->pmus[i].name);
	}
}

/* Whether every core type means the same by the code, and the name asks for none in particular. */
static bool is_architectural(const struct event *event, const pfm_pmu_info_t *table,
			     const char *name)
{
	if (text_after(table->name, "arm_"))
		return event->attr.config < ARM_FIRST_OWN_CODE && !strstr(name, "::");
	return table->pmu == PFM_PMU_INTEL_X86_ARCH || table->type == PFM_PMU_TYPE_OS_GENERIC;
}

/* libpfm4 gives only a PMU's number, and the cores' number if the kernel lacks the right PMU. */
static void find_pmu(struct event *event, const pfm_pmu_info_t *table, const char *name)
{
	uint32_t type = event->attr.type;
	struct core_pmus cores;

	core_pmus_read(&cores, kernel_root());
	event->class = type == PERF_TYPE_SOFTWARE || type == PERF_TYPE_TRACEPOINT ? EVENT_SOFTWARE
		       : table->type == PFM_PMU_TYPE_UNCORE                       ? EVENT_OTHER
										  : EVENT_CORE;
	if (type < PERF_TYPE_RAW && event->class != EVENT_OTHER)
		return;
	if (event->class == EVENT_CORE && (cores.count < 2 || is_architectural(event, table, name)))
		return;
	if (event->class == EVENT_CORE && text_after(table->name, "arm_"))
		adopt_arm_core(event, text_after(table->name, "arm_"), &cores);
	else if (type >= PERF_TYPE_RAW)
		directory_each(adopt_if_same_type, event, "%s" PMU_DIRECTORY, kernel_root());
	if (!*event->pmu)
		event->encoded = PTOP_NOT_SUPPORTED;
}

/* 1 for ":key" or ":key=1", 0 for ":key=0", and -1 if the name has no such setting. */
static int setting_of(const char *name, const char *key)
{
	for (const char *at = name; (at = strpbrk(at, ":."));) {
		const char *rest = text_iafter(++at, key);

		if (rest && *rest == '=')
			return !strchr("0nNfF", rest[1]);
		if (rest && (!*rest || strchr(":.", *rest)))
			return 1;
	}
	return -1;
}

/*
 * Turns one set of libpfm4's settings into modifier letters: those that are on, or else all that
 * are not off. libpfm4's own exclusion bits have other defaults than perf's, so they are not used.
 */
static bool apply_settings(struct event *event, const char *name, const char *const *keys,
			   const char *letters, struct error *error)
{
	char on[4] = "", unset[4] = "";

	for (size_t i = 0; letters[i]; i++) {
		int setting = setting_of(name, keys[i]);

		if (setting)
			text_append(setting > 0 ? on : unset, sizeof(on), "%c", letters[i]);
	}
	if (!*on && !*unset)
		return fail(error, "event \"%s\" leaves out every mode (turn one on)", name);
	return !strcmp(unset, letters) || event_apply_modifiers(event, *on ? on : unset, error);
}

/*
 * For these, libpfm4 4.13 gives the code of another event, or one that only new kernels know. The
 * codes here are Intel's, as perf opens them.
 */
static void correct_code(struct perf_event_attr *attr, const char *full_name, const char *typed)
{
	static const struct {
		const char *tables, *name;
		uint64_t config, config1;
		const char *typed; /* if libpfm4 takes the name for an alias of another */
	} corrections[] = {
		{ "icl icx spr", "TOPDOWN:BACKEND_BOUND_SLOTS:", 0x02a4, 0 },
		{ "spr", "TOPDOWN:BAD_SPEC_SLOTS:", 0x04a4, 0 },
		{ "icl icx spr", "TOPDOWN:BR_MISPREDICT_SLOTS:", 0x08a4, 0 },
		{ "spr", "TOPDOWN:MEMORY_BOUND_SLOTS:", 0x10a4, 0 },
		{ "icl icx spr", "INST_RETIRED:ANY:", 0x00c0, 0 },
		{ "spr", "CPU_CLK_UNHALTED:THREAD:", 0x003c, 0 },
		{ "spr", "ARITH:IDIV_ACTIVE:", 0x10008b0, 0 },
		{ "spr", "INT_MISC:UNKNOWN_BRANCH_CYCLES:", 0x40ad, 0x7 },
		{ "spr", "MEM_TRANS_RETIRED:STORE_SAMPLE:", 0x02cd, 0 },
		{ "spr", "UOPS_RETIRED:MS:", 0x04c2, 0x8 },
		{ "icx", "MEM_LOAD_MISC_RETIRED:UC:", 0x04d4, 0 },
		{ "spr", "EXE:AMX_BUSY:", 0x02b7, 0 },
		{ "skl skx clx", "UOPS_RETIRED:ALL:", 0x18002c2, 0, "STALL_CYCLES" },
		{ "skl skx clx", "UOPS_RETIRED:ALL:", 0x108002c2, 0, "TOTAL_CYCLES" },
	};
	const char *name = strstr(full_name, "::");
	char table[PMU_NAME_SIZE];

	snprintf(table, sizeof(table), "%.*s", (int)strcspn(full_name, ":"), full_name);
	for (size_t i = 0; name && i < ARRAY_LEN(corrections); i++) {
		if (!strstr(corrections[i].tables, table) ||
		    !text_after(name + 2, corrections[i].name) ||
		    (corrections[i].typed && !text_icontains(typed, corrections[i].typed)))
			continue;
		/* The user's own threshold stands. */
		uint64_t corrected =
			INTEL_EVENT_AND_UMASK | (setting_of(typed, "c") < 0 ? INTEL_CMASK : 0);

		attr->config = (attr->config & ~corrected) | (corrections[i].config & corrected);
		attr->config1 = corrections[i].config1;
	}
}

enum parse_result native_parse(struct event *event, const char *name, struct error *error)
{
	/* With no size, libpfm4 takes it for the first version, which ends before config2. */
	struct perf_event_attr attr = { .size = PERF_ATTR_SIZE_VER1 };
	char *full_name = NULL;
	pfm_perf_encode_arg_t encoding = { .attr = &attr,
					   .fstr = &full_name,
					   .size = sizeof(encoding) };

	if (strchr(name, ',') || !start())
		return PARSE_NOT_MINE;
	int result = pfm_get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3 | PFM_PLMH,
					       PFM_OS_PERF_EVENT, &encoding);

	if (result == PFM_SUCCESS && full_name)
		correct_code(&attr, full_name, name);
	free(full_name);
	if (result == PFM_ERR_UMASK || result == PFM_ERR_ATTR_VAL || result == PFM_ERR_FEATCOMB) {
		error_set(error, "event \"%s\": %s (`ptop list %.*s` shows its forms)", name,
			  pfm_strerror(result), (int)strcspn(name, ".:"), name);
		return PARSE_FAILED;
	}
	if (result != PFM_SUCCESS)
		return PARSE_NOT_MINE;
	pfm_pmu_info_t table = table_of(encoding.idx);

	event->attr.type = attr.type;
	event->attr.config = attr.config;
	event->attr.config1 = attr.config1;
	event->attr.config2 = attr.config2;
	find_pmu(event, &table, name);
	bool applied =
		apply_settings(event, name, (const char *[]){ "u", "k", "h" }, "ukh", error) &&
		apply_settings(event, name, (const char *[]){ "mg", "mh" }, "GH", error);

	return applied ? PARSE_OK : PARSE_FAILED;
}

static void each_form(int index, event_visitor *visit, void *context)
{
	pfm_event_info_t info = { .size = sizeof(info) };
	bool has_masks = false;

	if (pfm_get_event_info(index, PFM_OS_NONE, &info) != PFM_SUCCESS)
		return;
	for (int i = 0; i < info.nattrs; i++) {
		pfm_event_attr_info_t mask = { .size = sizeof(mask) };
		char name[EVENT_NAME_SIZE];

		if (pfm_get_event_attr_info(index, i, PFM_OS_NONE, &mask) != PFM_SUCCESS ||
		    mask.type != PFM_ATTR_UMASK)
			continue;
		has_masks = true;
		snprintf(name, sizeof(name), "%s.%s", info.name, mask.name);
		visit(&(struct event_entry){ name, NULL, mask.desc, KIND_NATIVE }, context);
	}
	if (!has_masks)
		visit(&(struct event_entry){ info.name, NULL, info.desc, KIND_NATIVE }, context);
}

void native_each(event_visitor *visit, void *context)
{
	if (!start())
		return;
	for (int id = PFM_PMU_NONE; id < PFM_PMU_MAX; id++) {
		pfm_pmu_info_t pmu = { .size = sizeof(pmu) };

		if (pfm_get_pmu_info((pfm_pmu_t)id, &pmu) != PFM_SUCCESS || !pmu.is_present ||
		    pmu.type != PFM_PMU_TYPE_CORE)
			continue;
		for (int index = pmu.first_event; index >= 0; index = pfm_get_event_next(index))
			each_form(index, visit, context);
	}
}
