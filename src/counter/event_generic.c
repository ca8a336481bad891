/* The names that mean the same on every CPU. They need no table from libpfm4. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "counter/event_kinds.h"
#include "util/text.h"

#define HARDWARE(id) KIND_HARDWARE, PERF_COUNT_HW_##id
#define SOFTWARE(id) KIND_SOFTWARE, PERF_COUNT_SW_##id
#define TOOL(id) KIND_TOOL, TOOL_##id

/* clang-format off */
static const struct generic {
	const char *name, *alias, *description;
	enum event_kind kind;
	unsigned config;
} generics[] = {
	{ "cycles", "cpu-cycles", "Core clock cycles", HARDWARE(CPU_CYCLES) },
	{ "instructions", NULL, "Instructions finished", HARDWARE(INSTRUCTIONS) },
	{ "branches", "branch-instructions", "Branches finished", HARDWARE(BRANCH_INSTRUCTIONS) },
	{ "branch-misses", NULL, "Mispredicted branches", HARDWARE(BRANCH_MISSES) },
	{ "cache-references", NULL, "Cache accesses; the level depends on the CPU", HARDWARE(CACHE_REFERENCES) },
	{ "cache-misses", NULL, "Cache misses; the level depends on the CPU", HARDWARE(CACHE_MISSES) },
	{ "stalled-cycles-frontend", "idle-cycles-frontend", "Cycles with no instruction to issue", HARDWARE(STALLED_CYCLES_FRONTEND) },
	{ "stalled-cycles-backend", "idle-cycles-backend", "Cycles waiting for data or a unit", HARDWARE(STALLED_CYCLES_BACKEND) },
	{ "ref-cycles", NULL, "Cycles at the nominal frequency", HARDWARE(REF_CPU_CYCLES) },
	{ "bus-cycles", NULL, "Bus clock cycles", HARDWARE(BUS_CYCLES) },
	{ "task-clock", NULL, "Time on a CPU, in nanoseconds", SOFTWARE(TASK_CLOCK) },
	{ "cpu-clock", NULL, "A CPU's clock, in nanoseconds", SOFTWARE(CPU_CLOCK) },
	{ "page-faults", "faults", "Page faults", SOFTWARE(PAGE_FAULTS) },
	{ "minor-faults", NULL, "Page faults served from memory", SOFTWARE(PAGE_FAULTS_MIN) },
	{ "major-faults", NULL, "Page faults that waited for storage", SOFTWARE(PAGE_FAULTS_MAJ) },
	{ "context-switches", "cs", "Switches from one task to another", SOFTWARE(CONTEXT_SWITCHES) },
	{ "cpu-migrations", "migrations", "Moves of a task to another CPU", SOFTWARE(CPU_MIGRATIONS) },
	{ "alignment-faults", NULL, "Unaligned accesses that the kernel repaired", SOFTWARE(ALIGNMENT_FAULTS) },
	{ "emulation-faults", NULL, "Instructions that the kernel emulated", SOFTWARE(EMULATION_FAULTS) },
	{ "cgroup-switches", NULL, "Switches to a task of another cgroup", SOFTWARE(CGROUP_SWITCHES) },
	{ "dummy", NULL, "A placeholder that counts nothing", SOFTWARE(DUMMY) },
	{ "bpf-output", NULL, "A channel for BPF programs; counts nothing", SOFTWARE(BPF_OUTPUT) },
	{ "duration_time", NULL, "Elapsed time, in nanoseconds", TOOL(DURATION_TIME) },
	{ "user_time", NULL, "CPU time in user mode, in nanoseconds", TOOL(USER_TIME) },
	{ "system_time", NULL, "CPU time in the kernel, in nanoseconds", TOOL(SYSTEM_TIME) },
};
/* clang-format on */

#define MAX_SPELLINGS 5
#define LOADS (1U << PERF_COUNT_HW_CACHE_OP_READ)
#define STORES (1U << PERF_COUNT_HW_CACHE_OP_WRITE)
#define PREFETCHES (1U << PERF_COUNT_HW_CACHE_OP_PREFETCH)
#define ANY_OPERATION (LOADS | STORES | PREFETCHES)

typedef const char *const spellings[MAX_SPELLINGS];

/* These three are indexed by the kernel's ids. */
static const struct cache {
	spellings names;
	const char *description;
	unsigned operations;
} caches[] = {
	{ { "L1-dcache", "l1-d", "l1d", "L1-data" }, "Level 1 data cache", ANY_OPERATION },
	{ { "L1-icache", "l1-i", "l1i", "L1-instruction" },
	  "Level 1 code cache",
	  LOADS | PREFETCHES },
	{ { "LLC", "L2" }, "Last-level cache", ANY_OPERATION },
	{ { "dTLB", "d-tlb", "Data-TLB" }, "Data TLB", ANY_OPERATION },
	{ { "iTLB", "i-tlb", "Instruction-TLB" }, "Code TLB", LOADS },
	{ { "branch", "bpu", "btb", "bpc" }, "Branch predictor", LOADS },
	{ { "node" }, "Local memory", ANY_OPERATION },
};
static spellings operations[] = {
	{ "load", "loads", "read" },
	{ "store", "stores", "write" },
	{ "prefetch", "prefetches", "speculative-read", "speculative-load" },
};
static spellings results[] = {
	{ "refs", "Reference", "ops", "access" },
	{ "misses", "miss" },
};

/* Steps past one of the words, and the hyphen before the next. */
static bool take_word(const char **text, spellings words)
{
	for (size_t i = 0; i < MAX_SPELLINGS && words[i]; i++) {
		const char *rest = text_iafter(*text, words[i]);

		if (rest && (!*rest || (*rest == '-' && rest[1]))) {
			*text = rest + (*rest == '-');
			return true;
		}
	}
	return false;
}

static int take_any(const char **text, spellings *choices, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (take_word(text, choices[i]))
			return (int)i;
	return -1;
}

static bool parse_cache(struct event *event, const char *name)
{
	unsigned cache = 0;

	while (!take_word(&name, caches[cache].names))
		if (++cache == ARRAY_LEN(caches))
			return false;
	int operation = take_any(&name, operations, ARRAY_LEN(operations));
	int result = take_any(&name, results, ARRAY_LEN(results));

	if (operation < 0)
		operation = take_any(&name, operations, ARRAY_LEN(operations));
	unsigned operation_id = operation < 0 ? PERF_COUNT_HW_CACHE_OP_READ : (unsigned)operation;
	unsigned result_id = result < 0 ? PERF_COUNT_HW_CACHE_RESULT_ACCESS : (unsigned)result;

	if (*name || !(caches[cache].operations & 1U << operation_id))
		return false;
	event->class = EVENT_CORE;
	event->attr.type = PERF_TYPE_HW_CACHE;
	event->attr.config = cache | operation_id << 8 | result_id << 16;
	return true;
}

static bool parse_raw(struct event *event, const char *name)
{
	const char *digits = text_after(name, "r0x") ? name + 3 : text_after(name, "r");
	size_t length = digits ? strspn(digits, "0123456789abcdefABCDEF") : 0;

	if (!length || length > 16 || digits[length])
		return false;
	event->class = EVENT_CORE;
	event->raw = true;
	event->attr.type = PERF_TYPE_RAW;
	event->attr.config = strtoull(digits, NULL, 16);
	return true;
}

bool generic_parse(struct event *event, const char *name)
{
	for (size_t i = 0; i < ARRAY_LEN(generics); i++) {
		const struct generic *entry = &generics[i];
		bool hardware = entry->kind == KIND_HARDWARE;

		if (!text_iequal(name, entry->name) &&
		    !(entry->alias && text_iequal(name, entry->alias)))
			continue;
		event->class = hardware                   ? EVENT_CORE
			       : entry->kind == KIND_TOOL ? EVENT_TOOL
							  : EVENT_SOFTWARE;
		event->attr.type = hardware ? PERF_TYPE_HARDWARE : PERF_TYPE_SOFTWARE;
		event->attr.config = entry->config;
		if (event->class == EVENT_TOOL || event_is_clock(event))
			text_copy(event->unit, sizeof(event->unit), "ns");
		return true;
	}
	return parse_cache(event, name) || parse_raw(event, name);
}

static void each_of_cache(const struct cache *cache, event_visitor *visit, void *context)
{
	char name[64];
	char description[64];
	struct event_entry entry = { name, NULL, description, KIND_CACHE };

	for (size_t i = 0; i < ARRAY_LEN(operations); i++) {
		const char *singular = operations[i][0];
		const char *plural = operations[i][1];

		if (!(cache->operations & 1U << i))
			continue;
		snprintf(name, sizeof(name), "%s-%s", cache->names[0], plural);
		snprintf(description, sizeof(description), "%s %s", cache->description, plural);
		visit(&entry, context);
		snprintf(name, sizeof(name), "%s-%s-misses", cache->names[0], singular);
		text_append(description, sizeof(description), " that missed");
		visit(&entry, context);
	}
}

void generic_each(enum event_kind kind, event_visitor *visit, void *context)
{
	for (const struct generic *at = generics; at < generics + ARRAY_LEN(generics); at++)
		if (at->kind == kind)
			visit(&(struct event_entry){ at->name, at->alias, at->description, kind },
			      context);
	for (size_t i = 0; kind == KIND_CACHE && i < ARRAY_LEN(caches); i++)
		each_of_cache(&caches[i], visit, context);
}
