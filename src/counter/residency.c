#include "counter/residency.h"

#include <stdlib.h>
#include <sys/param.h>

#include "counter/group.h"
#include "counter/kernel.h"
#include "util/clock.h"

/* A software event that runs only while the target is on one core type, or on one of its CPUs. */
struct timer {
	int fd, sibling_fd;
	size_t core_type;
	uint64_t enabled, running;
};

struct residency {
	size_t untimed_type; /* its share is what the others leave */
	bool failed;
	size_t count;
	struct timer timers[];
};

size_t residency_most_descriptors(const struct core_pmus *cores)
{
	return cores->count > 1 ? 2 * (cores->count - 1) : 0;
}

static struct timer *add_timer(struct residency *residency, size_t core_type,
			       struct group_target target)
{
	const struct perf_event_attr dummy = {
		.size = sizeof(dummy),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.read_format = GROUP_READ_FORMAT,
		.disabled = 1,
		.inherit = target.inherit,
		.pinned = 1, /* so that it does not wait behind groups that found no counter */
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.enable_on_exec = target.enable_on_exec,
	};
	int fd = kernel_counter_open(&dummy, target.pid, target.cpu, -1);

	residency->failed |= fd < 0;
	if (fd < 0)
		return NULL;
	residency->timers[residency->count] =
		(struct timer){ .fd = fd, .sibling_fd = -1, .core_type = core_type };
	return &residency->timers[residency->count++];
}

/*
 * A hardware sibling restricts the whole group to its core type. It is never enabled, so it takes
 * no counter.
 */
static void time_by_sibling(struct residency *residency, const struct core_pmus *cores,
			    size_t core_type, struct group_target target)
{
	const struct perf_event_attr sibling = {
		.size = sizeof(sibling),
		.type = cores->pmus[core_type].type,
		.read_format = GROUP_READ_FORMAT,
		.disabled = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.exclude_guest = 1,
	};
	struct timer *timer = add_timer(residency, core_type, target);

	if (!timer)
		return;
	timer->sibling_fd = kernel_counter_open(&sibling, target.pid, ANY_CPU, timer->fd);
	residency->failed |= timer->sibling_fd < 0;
}

/*
 * Since Linux 6.2, an inherited copy of such a group can run on any core type, so each CPU gets a
 * timer.
 */
static void time_by_cpus(struct residency *residency, const struct core_pmus *cores,
			 size_t core_type, struct group_target target)
{
	for (target.cpu = 0; target.cpu < MAX_CPUS; target.cpu++)
		if (cpuset_has(&cores->pmus[core_type].cpus, target.cpu))
			add_timer(residency, core_type, target);
}

struct residency *residency_open(const struct core_pmus *cores, struct group_target target)
{
	size_t largest = 0, cpus = 0;

	if (target_core_types(target, cores) == 1)
		return NULL;
	for (size_t i = 0; i < cores->count; i++) {
		cpus += cpuset_count(&cores->pmus[i].cpus);
		if (cpuset_count(&cores->pmus[i].cpus) > cpuset_count(&cores->pmus[largest].cpus))
			largest = i;
	}
	struct residency *residency =
		calloc(1, sizeof(*residency) +
				  (target.inherit ? cpus : cores->count) * sizeof(struct timer));

	if (!residency)
		return NULL;
	residency->untimed_type = largest;
	for (size_t i = 0; i < cores->count; i++)
		if (i != largest && pmu_has_cpus(&cores->pmus[i]))
			(target.inherit ? time_by_cpus : time_by_sibling)(residency, cores, i,
									  target);
	if (!target.enable_on_exec && !target.stopped)
		residency_enable(residency, true);
	return residency;
}

void residency_close(struct residency *residency)
{
	for (size_t i = 0; residency && i < residency->count; i++) {
		if (residency->timers[i].sibling_fd >= 0)
			kernel_counter_close(residency->timers[i].sibling_fd);
		kernel_counter_close(residency->timers[i].fd);
	}
	free(residency);
}

void residency_enable(struct residency *residency, bool enable)
{
	for (size_t i = 0; residency && i < residency->count; i++)
		residency->failed |= kernel_counter_enable(residency->timers[i].fd, enable) != 0;
}

size_t residency_descriptors(const struct residency *residency)
{
	size_t count = 0;

	for (size_t i = 0; residency && i < residency->count; i++)
		count += residency->timers[i].sibling_fd >= 0 ? 2 : 1;
	return count;
}

struct core_shares residency_read(struct residency *residency)
{
	struct core_shares shares = { .known = residency && !residency->failed };
	double timed = 0;

	for (size_t i = 0; shares.known && i < residency->count; i++) {
		struct timer *timer = &residency->timers[i];
		struct kernel_reply reply;

		if (kernel_counter_read(timer->fd, &reply, sizeof(reply)) <= 0) {
			shares.known = false;
			break;
		}
		double share = (double)excess(reply.running, timer->running) /
			       (double)MAX(excess(reply.enabled, timer->enabled), 1);

		share = MIN(share, 1 - timed);
		shares.of_type[timer->core_type] += share;
		timed += share;
		timer->enabled = reply.enabled;
		timer->running = reply.running;
	}
	if (shares.known)
		shares.of_type[residency->untimed_type] = 1 - timed;
	return shares;
}
