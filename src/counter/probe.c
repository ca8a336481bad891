#include "counter/probe.h"

#include <stdlib.h>
#include <string.h>

#include "counter/known_work.h"
#include "util/clock.h"

#define TOO_FEW 1000                /* times fewer than the work must cause */
#define MOST_IN_A_NS 1000           /* no core comes near it */
#define ZERO_ROUNDS 3               /* before a zero is believed */
#define TIMEOUT_NS (12 * NS_PER_MS) /* longer than the kernel takes to rotate groups */
#define MOST_COUNTERS 40

const char *finding_name(enum finding finding)
{
	static const char *const names[] = { "ok",           "never_scheduled", "implausible",
					     "reads_zero",   "denied",          "blocked",
					     "not_supported" };

	return names[finding];
}

/* Misses and stalls only have to be above zero, since a low count of them can be right. */
static uint64_t least_hardware(uint64_t id)
{
	switch (id) {
	case PERF_COUNT_HW_INSTRUCTIONS:
		return (uint64_t)2 * WORK_LOOPS;
	case PERF_COUNT_HW_BRANCH_INSTRUCTIONS:
		return WORK_LOOPS;
	case PERF_COUNT_HW_CPU_CYCLES:
		return WORK_LOOPS / 2;
	default:
		return 1;
	}
}

static uint64_t least_cache(uint64_t config)
{
	uint64_t cache = config & 0xff;
	bool load = (config >> 8 & 0xff) == PERF_COUNT_HW_CACHE_OP_READ;
	bool access = (config >> 16 & 0xff) == PERF_COUNT_HW_CACHE_RESULT_ACCESS;

	if (!load || cache == PERF_COUNT_HW_CACHE_L1I || cache == PERF_COUNT_HW_CACHE_ITLB ||
	    cache == PERF_COUNT_HW_CACHE_NODE)
		return 0;
	return cache == PERF_COUNT_HW_CACHE_L1D && access ? WORK_LOADS : 1;
}

/* For one round of work. */
static uint64_t least_count(const struct event *event)
{
	if (event->attr.exclude_user || event->attr.exclude_host)
		return 0;
	if (event->must_count)
		return 1;
	if (event->attr.type == PERF_TYPE_HARDWARE && event->encoded == PTOP_EXACT)
		return least_hardware(event->attr.config);
	if (event->attr.type == PERF_TYPE_HW_CACHE)
		return least_cache(event->attr.config);
	if (event_is_software(event, PERF_COUNT_SW_PAGE_FAULTS) ||
	    event_is_software(event, PERF_COUNT_SW_PAGE_FAULTS_MIN))
		return WORK_FAULTS;
	if (event_is_clock(event))
		return WORK_LOOPS / 20;
	return event_is_software(event, PERF_COUNT_SW_CONTEXT_SWITCHES) ||
	       event_is_software(event, PERF_COUNT_SW_CPU_MIGRATIONS);
}

bool probe_can_force(const struct event *event)
{
	return least_count(event);
}

bool probe_doubts(const struct event *event, uint64_t counted, uint64_t running_ns)
{
	uint64_t least = least_count(event);

	/* A round of the work takes about a millisecond at worst. */
	return least && (!counted || counted / MOST_IN_A_NS > running_ns ||
			 counted < least * (running_ns / NS_PER_MS) / TOO_FEW);
}

static bool do_round(const struct event *event)
{
	if (event_is_software(event, PERF_COUNT_SW_CPU_MIGRATIONS))
		return work_migrate();
	if (event_is_software(event, PERF_COUNT_SW_CONTEXT_SWITCHES))
		work_switch();
	return work_compute();
}

static struct proof proof_of_member(const struct member *member)
{
	struct proof proof = { FOUND_NOT_SUPPORTED, member->error, event_mode(&member->event) };

	if (member->status == PTOP_EXACT || member->event.class == EVENT_TOOL)
		proof.finding = FOUND_OK;
	else if (member->status == PTOP_DENIED)
		proof.finding = FOUND_DENIED;
	else if (member->status == PTOP_NOT_COUNTED || member->status == PTOP_UNMONITORED)
		proof.finding = FOUND_NEVER_SCHEDULED;
	return proof;
}

struct proof probe_open(const struct event *event, enum scope scope, const struct core_pmus *cores)
{
	struct member member;

	member_prepare(&member, event, scope, cores);
	return proof_of_member(&member);
}

static void count_work(struct group *group, const struct event *event, struct proof *proof)
{
	uint64_t enabled_ns = 0, running_ns = 0;
	int counted_rounds = 0;

	for (int round = 0; round < 1000 && !proof->counted && counted_rounds < ZERO_ROUNDS &&
			    (running_ns || enabled_ns < TIMEOUT_NS);
	     round++) {
		bool forced = do_round(event);
		struct reading reading;

		if (!group_read(group, &reading) || reading.status != PTOP_EXACT)
			break;
		enabled_ns += reading.enabled;
		running_ns += reading.running;
		counted_rounds += reading.running > 0;
		proof->counted += reading.raw;
		/* The least count applies only to a round that was not multiplexed. */
		if (forced && reading.running >= reading.enabled)
			proof->least += least_count(event);
	}
	if (!running_ns)
		proof->finding = FOUND_NEVER_SCHEDULED;
	else if (proof->least && !proof->counted)
		proof->finding = FOUND_READS_ZERO;
	else if (proof->counted * TOO_FEW < proof->least ||
		 proof->counted / MOST_IN_A_NS > running_ns)
		proof->finding = FOUND_IMPLAUSIBLE;
}

void probe_on_each_core_type(const struct core_pmus *cores, core_type_trial *trial, void *context)
{
	cpu_set_t allowed, any;

	if (cores->count < 2 || sched_getaffinity(0, sizeof(allowed), &allowed)) {
		trial(0, ANY_CPU, context);
		return;
	}
	memset(&any, 0xff, sizeof(any));
	for (size_t i = 0; i < cores->count; i++) {
		int cpu = work_move_to(&cores->pmus[i].cpus, &allowed);

		/* The tasks that are counted can run on core types that ptop was told to avoid. */
		if (cpu < 0)
			cpu = work_move_to(&cores->pmus[i].cpus, &any);
		if (cpu >= 0)
			trial(i, cpu, context);
	}
	sched_setaffinity(0, sizeof(allowed), &allowed);
}

struct proving {
	const struct member *member;
	const struct core_pmus *cores;
	struct proof untried, worst;
	bool any;
};

static void prove_on_core_type(size_t core_type, int cpu, void *context)
{
	struct proving *proving = context;
	struct proof proof = proving->untried;
	struct group *group = group_open(proving->member, 1, proving->cores,
					 (struct group_target){ .pid = 0, .cpu = cpu });

	(void)core_type;
	if (group && group_descriptors(group)) {
		count_work(group, &proving->member->event, &proof);
		if (!proving->any || proof.finding > proving->worst.finding)
			proving->worst = proof;
		proving->any = true;
	}
	group_close(group);
}

struct proof probe_event(const struct event *event, const struct core_pmus *cores)
{
	struct member member;

	member_prepare(&member, event, SCOPE_TASK, cores);
	struct proof proof = proof_of_member(&member);

	if (member.status != PTOP_EXACT)
		return proof;
	struct proving proving = { &member, cores, .untried = proof, .worst = proof };

	if (event->class == EVENT_CORE)
		probe_on_each_core_type(cores, prove_on_core_type, &proving);
	else
		prove_on_core_type(0, ANY_CPU, &proving);
	return proving.worst;
}

static struct event event_named(const char *name)
{
	struct event event;
	struct error error;

	if (!event_parse(&event, name, &error))
		event.encoded = PTOP_NOT_SUPPORTED;
	return event;
}

struct proof probe_named(const char *name, const struct core_pmus *cores)
{
	struct event event = event_named(name);

	return probe_event(&event, cores);
}

struct proof probe_core_event(const struct event *event, const struct core_pmus *cores)
{
	struct proof proof = probe_event(event, cores);

	if (proof.finding == FOUND_OK && !proof.counted)
		proof.finding = probe_named("cycles", cores).finding;
	return proof;
}

bool probe_runs_together(const struct member *members, size_t count, const struct core_pmus *cores,
			 int cpu)
{
	struct reading readings[GROUP_MAX_MEMBERS];
	struct group *group =
		group_open(members, count, cores, (struct group_target){ .pid = 0, .cpu = cpu });
	bool together = group && group_read(group, readings);

	for (size_t i = 0; together && i < count; i++)
		together = readings[i].status != PTOP_EXACT ||
			   readings[i].running > readings[i].enabled / 2;
	group_close(group);
	return together;
}

struct fitting {
	const struct member *members;
	size_t count;
	const struct core_pmus *cores;
	bool fits;
};

static void fit_on_core_type(size_t core_type, int cpu, void *context)
{
	struct fitting *fitting = context;

	(void)core_type;
	fitting->fits &= probe_runs_together(fitting->members, fitting->count, fitting->cores, cpu);
}

bool probe_runs_everywhere(const struct member *members, size_t count,
			   const struct core_pmus *cores)
{
	struct fitting fitting = { members, count, cores, .fits = true };

	probe_on_each_core_type(cores, fit_on_core_type, &fitting);
	return fitting.fits;
}

unsigned probe_counters_at_once(const struct core_pmus *cores)
{
	struct member *members = calloc(MOST_COUNTERS, sizeof(*members));
	unsigned count = 0;

	for (; members && count < MOST_COUNTERS; count++) {
		struct event event = event_named(count ? "instructions" : "cycles");

		member_prepare(&members[count], &event, SCOPE_TASK, cores);
		if (members[count].status != PTOP_EXACT ||
		    !probe_runs_everywhere(members, count + 1, cores))
			break;
	}
	free(members);
	return count;
}
