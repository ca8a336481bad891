#include "counter/member.h"

#include <errno.h>
#include <sched.h>
#include <string.h>

#include "counter/event_kinds.h"
#include "counter/kernel.h"
#include "util/file.h"

#define HYBRID_TYPE_SHIFT 32
#define INTEL_CYCLES 0x003c
#define INTEL_SLOTS 0x0400
#define INTEL_METRIC_MASK (~UINT64_C(0x0700))
#define INTEL_FIRST_METRIC 0x8000

enum ptop_status status_of_open_error(int error)
{
	switch (error) {
	case EACCES:
	case EPERM:
		return PTOP_DENIED;
	case EMFILE:
	case ENFILE:
	case ENOMEM:
	case ESRCH:
	case EINTR:
		return PTOP_UNMONITORED;
	case EBUSY:
	case ENOSPC:
		return PTOP_NOT_COUNTED;
	default:
		return PTOP_NOT_SUPPORTED;
	}
}

static const struct pmu_code *variant_for(const struct event *event, const struct pmu *core)
{
	for (size_t i = 0; core && i < event->variant_count; i++)
		if (event->variants[i].type == core->type)
			return &event->variants[i];
	return NULL;
}

bool member_on_core(const struct member *member, const struct pmu *core)
{
	const struct event *event = &member->event;

	if (event->variant_count)
		return variant_for(event, core);
	return !*event->pmu || !strcmp(event->pmu, core->name);
}

struct perf_event_attr member_attr(const struct member *member, const struct pmu *core)
{
	struct perf_event_attr attr = member->event.attr;
	const struct pmu_code *variant = variant_for(&member->event, core);

	for (size_t i = 0; i < member->own_code_count; i++) {
		if (core && core->type != member->own_codes[i].type)
			continue;
		attr.type = member->own_codes[i].type;
		attr.config = member->own_codes[i].config;
		return attr;
	}
	if (variant) {
		attr.config = variant->config;
		attr.config1 = variant->config1;
	}
	if (core && (attr.type == PERF_TYPE_HARDWARE || attr.type == PERF_TYPE_HW_CACHE))
		attr.config |= (uint64_t)core->type << HYBRID_TYPE_SHIFT;
	else if (core)
		attr.type = core->type;
	return attr;
}

static bool is_intel_metric(uint32_t type, uint64_t config)
{
	return type == PERF_TYPE_RAW && (config & INTEL_METRIC_MASK) == INTEL_FIRST_METRIC;
}

bool member_needs_slots(const struct member *member)
{
	const struct event *event = &member->event;
	bool metric =
		event->class == EVENT_CORE && is_intel_metric(event->attr.type, event->attr.config);

	for (size_t i = 0; i < event->variant_count; i++)
		metric |= is_intel_metric(event->variants[i].type, event->variants[i].config);
	return metric && (file_exists("%s" PMU_DIRECTORY "/cpu/events/slots", kernel_root()) ||
			  file_exists("%s" PMU_DIRECTORY "/cpu_core/events/slots", kernel_root()));
}

struct perf_event_attr member_slots_attr(const struct member *member, const struct pmu *core)
{
	struct perf_event_attr attr = member_attr(member, core);

	/* On E-cores these are ordinary events, which can have any leader. */
	attr.config = is_intel_metric(attr.type, attr.config) ? INTEL_SLOTS : INTEL_CYCLES;
	return attr;
}

bool member_is_slots(const struct member *member, const struct pmu *core)
{
	struct perf_event_attr attr = member_attr(member, core);

	return attr.type == PERF_TYPE_RAW && attr.config == INTEL_SLOTS;
}

bool member_is_topdown_metric(const struct member *member, const struct pmu *core)
{
	struct perf_event_attr attr = member_attr(member, core);

	return is_intel_metric(attr.type, attr.config) && member_needs_slots(member);
}

int member_apply_filter(const struct member *member, int fd)
{
	int error = fd >= 0 && member->event.filter
			    ? kernel_counter_filter(fd, member->event.filter)
			    : 0;

	if (error)
		kernel_counter_close(fd);
	return error ? error : fd;
}

/* 0 or an errno. */
static int try_on(const struct member *member, enum scope scope, const struct pmu *core)
{
	const struct pmu *pmu = core ? core : &member->pmu;
	struct perf_event_attr attr = member_attr(member, core);
	pid_t pid = scope == SCOPE_TASK ? 0 : -1;
	int cpu = scope == SCOPE_TASK ? -1
		  : pmu->all_cpus     ? sched_getcpu()
				      : cpuset_first(&pmu->cpus);
	int leader = -1;

	if (member_needs_slots(member)) {
		struct perf_event_attr slots = member_slots_attr(member, core);

		slots.disabled = 1;
		leader = kernel_counter_open(&slots, pid, cpu, -1);
		if (leader < 0)
			return -leader;
	}
	attr.disabled = leader < 0;
	attr.exclusive = attr.exclusive && leader < 0;
	int fd = member_apply_filter(member, kernel_counter_open(&attr, pid, cpu, leader));

	if (fd >= 0)
		kernel_counter_close(fd);
	if (leader >= 0)
		kernel_counter_close(leader);
	return fd < 0 ? -fd : 0;
}

static int try_anywhere(const struct member *member, enum scope scope,
			const struct core_pmus *cores)
{
	int error = ENOENT;

	if (cores->count < 2 || member->event.class != EVENT_CORE)
		return try_on(member, scope, NULL);
	for (size_t i = 0; error && i < cores->count; i++)
		if (member_on_core(member, &cores->pmus[i]) && pmu_has_cpus(&cores->pmus[i]))
			error = try_on(member, scope, &cores->pmus[i]);
	return error;
}

static int try_fallbacks(struct member *member, enum scope scope, const struct core_pmus *cores)
{
	struct event *event = &member->event;
	int error = try_anywhere(member, scope, cores);
	bool narrowed = status_of_open_error(error) == PTOP_DENIED && !event->levels_chosen;

	if (narrowed) {
		event->attr.exclude_kernel = event->attr.exclude_hv = 1;
		error = try_anywhere(member, scope, cores);
	}
	/* Some PMUs reject exclude_guest (msr), and some insist on it (Apple M1). */
	if ((error == EINVAL || error == EOPNOTSUPP) && !event->guest_chosen) {
		event->attr.exclude_guest = !event->attr.exclude_guest;
		if (!try_anywhere(member, scope, cores))
			error = 0;
	}
	/* If the PMU cannot exclude the kernel, report a denial, not a missing event. */
	if (narrowed && error == EINVAL && event->class == EVENT_OTHER)
		return EACCES;
	if (!error && event->attr.exclude_kernel && event_needs_kernel(event) &&
	    (narrowed || event->attr.type != PERF_TYPE_TRACEPOINT))
		return narrowed ? EACCES : EOPNOTSUPP;
	return error;
}

/* Before Linux 6.6, Arm's driver lets no generic event choose its core PMU. */
static bool refuses_extended_type(const struct pmu *core)
{
	struct member cycles = { .event.attr = { .size = sizeof(struct perf_event_attr),
						 .type = PERF_TYPE_HARDWARE,
						 .config = PERF_COUNT_HW_CPU_CYCLES,
						 .exclude_kernel = 1,
						 .exclude_hv = 1 } };

	return try_on(&cycles, SCOPE_TASK, core) == ENOENT;
}

static void find_own_codes(struct member *member, const struct core_pmus *cores)
{
	const struct event *event = &member->event;

	for (const struct pmu *core = cores->pmus; core < cores->pmus + cores->count; core++) {
		uint64_t code;

		if (!arm_branch_code(event, core, &code) &&
		    !(cores->count > 1 && arm_generic_code(event, core, &code) &&
		      refuses_extended_type(core)))
			continue;
		member->own_codes[member->own_code_count].type = core->type;
		member->own_codes[member->own_code_count++].config = code;
	}
}

void member_prepare(struct member *member, const struct event *event, enum scope scope,
		    const struct core_pmus *cores)
{
	*member = (struct member){ .event = *event, .status = event->encoded };
	if (event->class != EVENT_OTHER || !pmu_read(&member->pmu, kernel_root(), event->pmu))
		member->pmu.all_cpus = true;
	if (event->class == EVENT_TOOL || (member->pmu.package && scope == SCOPE_TASK))
		member->status = PTOP_NOT_SUPPORTED;
	if (member->status != PTOP_EXACT)
		return;
	find_own_codes(member, cores);
	member->error = try_fallbacks(member, scope, cores);
	/* EACCES can hide a missing PMU. Opening the event on this thread tells which it is. */
	if (member->error == EACCES && scope == SCOPE_CPU && !member->pmu.package &&
	    try_anywhere(member, SCOPE_TASK, cores) == ENOENT)
		member->error = ENOENT;
	if (member->error)
		member->status = status_of_open_error(member->error);
}
