/* The codes that an Arm core PMU lists for the generic events. */
#include "counter/event_kinds.h"
#include "counter/kernel.h"
#include "util/file.h"
#include "util/text.h"

/* As Linux's Arm driver maps them. */
static const struct {
	const char *generic, *listed;
} names[] = {
	{ "cycles", "cpu_cycles" },
	{ "instructions", "inst_retired" },
	{ "branches", "pc_write_retired" },
	{ "branch-misses", "br_mis_pred" },
	{ "cache-references", "l1d_cache" },
	{ "cache-misses", "l1d_cache_refill" },
	{ "bus-cycles", "bus_cycles" },
	{ "stalled-cycles-frontend", "stall_frontend" },
	{ "stalled-cycles-backend", "stall_backend" },
	{ "L1-dcache-loads", "l1d_cache" },
	{ "L1-dcache-load-misses", "l1d_cache_refill" },
	{ "L1-icache-loads", "l1i_cache" },
	{ "L1-icache-load-misses", "l1i_cache_refill" },
	{ "LLC-loads", "ll_cache_rd" },
	{ "LLC-load-misses", "ll_cache_miss_rd" },
	{ "dTLB-loads", "l1d_tlb" },
	{ "dTLB-load-misses", "l1d_tlb_refill" },
	{ "iTLB-loads", "l1i_tlb" },
	{ "iTLB-load-misses", "l1i_tlb_refill" },
	{ "branch-loads", "br_pred" },
	{ "branch-load-misses", "br_mis_pred" },
};

static bool lists(const struct pmu *core, const char *name)
{
	return file_exists("%s" PMU_DIRECTORY "/%s/events/%s", kernel_root(), core->name, name);
}

static bool read_code(const struct pmu *core, const char *name, uint64_t *code)
{
	struct event event = { 0 };
	struct error error;
	char terms[EVENT_NAME_SIZE];

	text_copy(terms, sizeof(terms), name);
	if (!lists(core, name) || !sysfs_parse(&event, core->name, terms, &error))
		return false;
	*code = event.attr.config;
	return true;
}

static bool is_generic(const struct event *event, const char *name)
{
	struct event generic = { 0 };

	return generic_parse(&generic, name) && generic.attr.type == event->attr.type &&
	       generic.attr.config == event->attr.config;
}

bool arm_generic_code(const struct event *event, const struct pmu *core, uint64_t *code)
{
	for (size_t i = 0; text_after(core->name, "armv") && i < ARRAY_LEN(names); i++)
		if (is_generic(event, names[i].generic))
			return read_code(core, names[i].listed, code);
	return false;
}

bool arm_branch_code(const struct event *event, const struct pmu *core, uint64_t *code)
{
	bool misses = is_generic(event, "branch-misses");

	return text_after(core->name, "armv") && (misses || is_generic(event, "branches")) &&
	       !lists(core, "pc_write_retired") && lists(core, "br_retired") &&
	       read_code(core, misses ? "br_mis_pred_retired" : "br_retired", code);
}
