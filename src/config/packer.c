#include "config/packer.h"

#include "counter/group.h"
#include "counter/kernel.h"
#include "counter/tables.h"
#include "util/file.h"
#include "util/text.h"

/* Only Intel's tables name counters. Zen and Neoverse cores have six that count any event. */
#define USUAL_COUNTERS UINT64_C(0x3f)
#define COUNTER_BITS 64
#define FIXED(number) (UINT64_C(1) << (60 + (number)))
#define INTEL_INSTRUCTIONS 0x00c0
#define INTEL_CYCLES 0x003c
#define INTEL_REFERENCE_CYCLES 0x0300
#define OFFCORE_REGISTERS 2

struct members {
	const struct named_event *items[GROUP_MAX_MEMBERS];
	size_t len;
	bool overflowed;
};

static void read_settings(struct packer *packer)
{
	struct cpu_model model;
	long watchdog = 0;

	if (packer->known)
		return;
	cpu_model_read(&model, kernel_root());
	file_read_long(&watchdog, "%s/proc/sys/kernel/nmi_watchdog", kernel_root());
	*packer = (struct packer){ .known = true, .watchdog = watchdog, .smt = model.smt };
}

static uint64_t stated_counters(struct packer *packer, const char *pmu)
{
	if (strcmp(packer->pmu, pmu) != 0) {
		text_copy(packer->pmu, sizeof(packer->pmu), pmu);
		packer->stated = 0;
		vec_each(event, &tables_in_force()->events)
			packer->stated |= strcmp(event->pmu, pmu) ? 0 : event->counters;
	}
	return packer->stated;
}

static const char *pmu_of(const struct event *event)
{
	return *event->pmu ? event->pmu : event->listed ? event->listed->pmu : "cpu";
}

/* These come from a register of their own, and take no counter. */
static bool is_topdown(const struct event *event)
{
	const struct member member = { .event = *event };

	return member_is_slots(&member, NULL) || member_needs_slots(&member);
}

/* The NMI watchdog counts cycles: on Intel's fixed counter for them, or else on a general one. */
static uint64_t allowed_counters(struct packer *packer, const struct event *event)
{
	uint64_t general = stated_counters(packer, pmu_of(event));
	uint64_t code = event->attr.config;

	if (!general)
		return USUAL_COUNTERS >> packer->watchdog;
	if (event->attr.type == PERF_TYPE_HARDWARE)
		code = (uint32_t)code == PERF_COUNT_HW_CPU_CYCLES     ? INTEL_CYCLES
		       : (uint32_t)code == PERF_COUNT_HW_INSTRUCTIONS ? INTEL_INSTRUCTIONS
								      : 0;
	if (code == INTEL_INSTRUCTIONS)
		return general | FIXED(0);
	if (code == INTEL_CYCLES)
		return general | (packer->watchdog ? 0 : FIXED(1));
	if (code == INTEL_REFERENCE_CYCLES)
		return FIXED(2);
	return event->listed && event->listed->counters ? event->listed->counters : general;
}

/* A bipartite matching of events to counters, by augmenting paths. */
struct matching {
	uint64_t allowed[GROUP_MAX_MEMBERS];
	size_t owner[COUNTER_BITS];
	uint64_t taken, visited;
};

static bool give_counter(struct matching *matching, size_t event)
{
	for (int counter = 0; counter < COUNTER_BITS; counter++) {
		uint64_t bit = UINT64_C(1) << counter;

		if (!(matching->allowed[event] & bit) || matching->visited & bit)
			continue;
		matching->visited |= bit;
		if (matching->taken & bit && !give_counter(matching, matching->owner[counter]))
			continue;
		matching->taken |= bit;
		matching->owner[counter] = event;
		return true;
	}
	return false;
}

static bool is_offcore(const struct event *event)
{
	return event->listed && strstr(event->listed->terms, "offcore_rsp");
}

/* config1 goes in a further register. A core has two for offcore events, and one for the others. */
static bool registers_suffice(const struct members *members)
{
	size_t offcore = 0, others = 0;

	for (size_t i = 0; i < members->len; i++) {
		const struct event *event = &members->items[i]->event;
		bool is_new = event->attr.config1;

		for (size_t j = 0; j < i; j++)
			is_new &= members->items[j]->event.attr.config1 != event->attr.config1;
		*(is_offcore(event) ? &offcore : &others) += is_new;
	}
	return offcore <= OFFCORE_REGISTERS && others <= 1;
}

static bool fit_together(struct packer *packer, const struct members *members)
{
	struct matching matching = { .taken = 0 };

	for (size_t i = 0; i < members->len; i++) {
		const struct event *event = &members->items[i]->event;

		if (strcmp(pmu_of(event), pmu_of(&members->items[0]->event)) != 0)
			return false;
		if (is_topdown(event))
			continue;
		matching.allowed[i] = allowed_counters(packer, event);
		matching.visited = 0;
		if (!give_counter(&matching, i))
			return false;
	}
	return !members->overflowed && registers_suffice(members);
}

static void include(struct members *members, const struct named_event *named)
{
	for (size_t i = 0; i < members->len; i++)
		if (event_same_source(&members->items[i]->event, &named->event) &&
		    event_same_levels(&members->items[i]->event, &named->event))
			return;
	if (members->len == GROUP_MAX_MEMBERS)
		members->overflowed = true;
	else
		members->items[members->len++] = named;
}

static struct members joined(const struct group_def *group, const struct members *wanted)
{
	struct members members = { .len = 0 };

	vec_each(named, &group->events)
		include(&members, named);
	for (size_t i = 0; i < wanted->len; i++)
		include(&members, wanted->items[i]);
	return members;
}

/* Takes the group that lacks the fewest of them. `alone` allows only one that lacks none. */
static void place(struct packer *packer, group_defs *groups, const struct members *wanted,
		  bool alone)
{
	struct group_def *best = NULL;
	size_t fewest = SIZE_MAX;

	if (!wanted->len)
		return;
	vec_each(group, groups) {
		if (!group->packed)
			continue;
		struct members members = joined(group, wanted);
		size_t lacking = members.len - group->events.len;

		if (!lacking && !members.overflowed)
			return;
		if (!alone && !group->sealed && lacking < fewest &&
		    fit_together(packer, &members)) {
			best = group;
			fewest = lacking;
		}
	}
	if (!best) {
		best = vec_push(groups);
		*best = (struct group_def){
			.scopes = ALL_SCOPES, .built_in = true, .packed = true, .sealed = alone
		};
	}
	struct members members = joined(best, wanted);

	for (size_t i = best->events.len; i < members.len; i++)
		*vec_push(&best->events) = (struct named_event){ xstrdup(members.items[i]->name),
								 members.items[i]->event };
}

static bool forbids_group(const struct packer *packer, const struct table_metric *metric)
{
	return metric->constraint == TABLE_NEVER_GROUPED ||
	       (metric->constraint == TABLE_UNGROUPED_WITH_WATCHDOG && packer->watchdog) ||
	       (metric->constraint == TABLE_UNGROUPED_WITH_SMT && packer->smt);
}

void packer_add(struct packer *packer, group_defs *groups, const struct named_event *events,
		size_t count, const struct table_metric *metric)
{
	struct members all = { .len = 0 }, topdown = { .len = 0 };

	read_settings(packer);
	bool alone = forbids_group(packer, metric);

	for (size_t i = 0; i < count; i++) {
		if (events[i].event.class != EVENT_CORE)
			continue;
		include(&all, &events[i]);
		if (is_topdown(&events[i].event))
			include(&topdown, &events[i]);
	}
	if (!alone && fit_together(packer, &all)) {
		place(packer, groups, &all, false);
		return;
	}
	place(packer, groups, &topdown, false);
	for (size_t i = 0; i < count; i++)
		if (events[i].event.class == EVENT_CORE)
			place(packer, groups, &(struct members){ { &events[i] }, 1 }, alone);
}
