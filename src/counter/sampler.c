/* Opens a sampler's rings and events. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "counter/kernel.h"
#include "counter/online.h"
#include "counter/refusal.h"
#include "counter/sampler_state.h"

#define USUAL_RING_BYTES                                                         \
	((size_t)512 << 10) /* what kernel.perf_event_mlock_kb allows by default \
			     */
#define LARGEST_RING_BYTES ((size_t)1 << 30)
#define WAKE_UPS_IN_A_RING 4

static int find_lanes(struct sampler *sampler)
{
	struct cpuset online;
	size_t count = 1;

	online_cpus(&online);
	for (int cpu = 0; cpu < MAX_CPUS; cpu++)
		count += cpuset_has(&online, cpu);
	sampler->lanes = calloc(count, sizeof(*sampler->lanes));
	if (!sampler->lanes)
		return -ENOMEM;
	for (int cpu = 0; cpu < MAX_CPUS; cpu++) {
		struct lane lane = { .cpu = cpu, .fd = -1 };

		if (!cpuset_has(&online, cpu))
			continue;
		for (size_t i = 0; sampler->cores.count > 1 && i < sampler->cores.count; i++)
			if (pmu_covers(&sampler->cores.pmus[i], cpu))
				lane.core = &sampler->cores.pmus[i];
		sampler->lanes[sampler->lane_count++] = lane;
	}
	return 0;
}

static int map_ring(const struct sampler *sampler, struct lane *lane, size_t size)
{
	struct perf_event_attr attr = sampler_dummy_attr();
	struct epoll_event interest = { .events = EPOLLIN };

	/* With wakeup_events left at 0, the kernel would wake the reader only at half full. */
	attr.watermark = 1;
	attr.wakeup_watermark = (uint32_t)(size / WAKE_UPS_IN_A_RING);
	lane->fd = kernel_counter_open(&attr, getpid(), lane->cpu, -1);
	if (lane->fd == -ESRCH) /* the first thread has ended */
		lane->fd = kernel_counter_open(&attr, 0, lane->cpu, -1);
	int result = lane->fd < 0 ? lane->fd : kernel_ring_map(lane->fd, size, &lane->ring.control);

	if (result)
		return result;
	lane->ring.data = (const char *)lane->ring.control + getpagesize();
	lane->ring.size = size;
	return epoll_ctl(sampler->epoll_fd, EPOLL_CTL_ADD, lane->fd, &interest) ? -errno : 0;
}

static void unmap_rings(struct sampler *sampler)
{
	for (size_t i = 0; i < sampler->lane_count; i++) {
		struct lane *lane = &sampler->lanes[i];

		if (lane->ring.control)
			kernel_ring_unmap(lane->ring.control, lane->ring.size);
		if (lane->fd >= 0)
			kernel_counter_close(lane->fd);
		lane->ring.control = NULL;
		lane->fd = -1;
	}
}

/* Halves all the rings until they fit in the memory that this user may lock. */
static int map_rings(struct sampler *sampler, size_t wanted)
{
	size_t page = (size_t)getpagesize(), size = page;

	while (size < LARGEST_RING_BYTES && 2 * size <= wanted)
		size *= 2;
	for (;; size /= 2) {
		int result = 0;

		for (size_t i = 0; !result && i < sampler->lane_count; i++)
			result = map_ring(sampler, &sampler->lanes[i], size);
		if ((result != -EPERM && result != -ENOMEM) || size == page)
			return result;
		unmap_rings(sampler);
	}
}

static int make_rings(struct sampler *sampler, const struct sampler_request *request,
		      struct error *error)
{
	sampler->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	int result = sampler->epoll_fd < 0 ? -errno : find_lanes(sampler);

	if (!result)
		result = map_rings(sampler,
				   request->ring_bytes ? request->ring_bytes : USUAL_RING_BYTES);
	if (result == -EPERM) {
		error_set(error,
			  "cannot sample %s: this user may lock no more memory (end other "
			  "profilers, or raise `ulimit -l` or kernel.perf_event_mlock_kb)",
			  request->name);
	} else if (result) {
		refusal_explain_target(error, request->name, -result);
		sampler_reword(error);
	}
	return result;
}

int sampler_open(struct sampler **opened, const struct sampler_request *request,
		 struct error *error)
{
	struct sampler *sampler = calloc(1, sizeof(*sampler));

	*opened = NULL;
	if (!sampler) {
		error_set(error, "out of memory");
		return -ENOMEM;
	}
	sampler->epoll_fd = -1;
	core_pmus_read(&sampler->cores, kernel_root());
	int result = sampler_forms_find(&sampler->forms, request, &sampler->cores, error);

	if (!result)
		result = make_rings(sampler, request, error);
	if (result)
		sampler_close(sampler);
	else
		*opened = sampler;
	return result;
}

static void close_taps_from(struct sampler *sampler, size_t first)
{
	while (sampler->tap_count > first) {
		const struct tap *tap = &sampler->taps[--sampler->tap_count];

		if (tap->instructions_fd >= 0)
			kernel_counter_close(tap->instructions_fd);
		kernel_counter_close(tap->fd);
	}
}

void sampler_close(struct sampler *sampler)
{
	if (!sampler)
		return;
	close_taps_from(sampler, 0);
	unmap_rings(sampler);
	if (sampler->epoll_fd >= 0)
		close(sampler->epoll_fd);
	free(sampler->taps);
	free(sampler->lanes);
	free(sampler);
}

static struct tap *add_tap(struct sampler *sampler)
{
	if (sampler->tap_count == sampler->tap_capacity) {
		size_t capacity = 2 * sampler->tap_capacity + sampler->lane_count;
		struct tap *taps = reallocarray(sampler->taps, capacity, sizeof(*taps));

		if (!taps)
			return NULL;
		sampler->taps = taps;
		sampler->tap_capacity = capacity;
	}
	return &sampler->taps[sampler->tap_count++];
}

/* Falls to the highest precision that this CPU grants. */
static int open_precisely(struct sampler_forms *forms, struct perf_event_attr attr, pid_t tid,
			  int cpu)
{
	for (unsigned precision = forms->precision;; precision--) {
		attr.precise_ip = precision & 3;
		int fd = kernel_counter_open(&attr, tid, cpu, -1);

		if (fd >= 0)
			forms->precision = precision;
		if (fd >= 0 || !precision)
			return fd;
	}
}

static int open_tap(struct sampler *sampler, struct lane *lane, pid_t tid, enum role role)
{
	const struct member *member = &sampler->forms.roles[role];
	const struct pmu *core = member->event.class == EVENT_CORE ? lane->core : NULL;
	struct perf_event_attr attr = member_attr(member, core);

	if (core && !member_on_core(member, core))
		return 0;
	attr.disabled = 1;
	int fd = role == ROLE_SAMPLED || role == ROLE_CPU
			 ? open_precisely(&sampler->forms, attr, tid, lane->cpu)
			 : kernel_counter_open(&attr, tid, lane->cpu, -1);

	/* A core type may lack the event. Its time then shows as not sampled. */
	if (fd < 0)
		return core && fd == -ENOENT ? 0 : fd;
	struct tap *tap = add_tap(sampler);

	if (!tap) {
		kernel_counter_close(fd);
		return -ENOMEM;
	}
	*tap = (struct tap){ .fd = fd, .instructions_fd = -1, .tid = tid, .role = role };
	int result = kernel_ring_join(fd, lane->fd, &tap->id);

	if (role == ROLE_SAMPLED && !lane->first_id)
		lane->first_id = tap->id;
	if (attr.sample_type & PERF_SAMPLE_READ) {
		struct perf_event_attr second = member_attr(&sampler->forms.instructions, core);

		/* If this fails, samples come without counts, and give no IPC. */
		second.inherit = attr.inherit;
		tap->instructions_fd = kernel_counter_open(&second, tid, lane->cpu, fd);
	}
	return result || attr.enable_on_exec ? result : kernel_counter_enable(fd, true);
}

static int open_taps(struct sampler *sampler, pid_t tid, enum role role)
{
	size_t first = sampler->tap_count;
	int result = 0;

	for (size_t i = 0; !result && i < sampler->lane_count; i++)
		result = open_tap(sampler, &sampler->lanes[i], tid, role);
	if (result)
		close_taps_from(sampler, first);
	return !result && sampler->tap_count == first ? -EOPNOTSUPP : result;
}

int sampler_attach(struct sampler *sampler, pid_t tid, bool sampled, struct error *error)
{
	const struct sampler_forms *forms = &sampler->forms;
	char target[32];
	int result = 0;

	if (forms->roles[ROLE_TRACKING].event.attr.mmap)
		result = open_taps(sampler, tid, ROLE_TRACKING);
	if (!result && sampled)
		result = open_taps(sampler, tid, ROLE_SAMPLED);
	if (!result && sampled && forms->has_meter)
		open_taps(sampler, tid, ROLE_METER);
	if (result) {
		snprintf(target, sizeof(target), "thread %d", tid);
		refusal_explain_target(error, target, -result);
		sampler_reword(error);
	}
	return result;
}

bool sampler_add_cpus(struct sampler *sampler)
{
	return !open_taps(sampler, -1, ROLE_CPU);
}

int sampler_fd(const struct sampler *sampler)
{
	return sampler->epoll_fd;
}

const struct perf_event_attr *sampler_attr(const struct sampler *sampler)
{
	return &sampler->forms.roles[ROLE_SAMPLED].event.attr;
}

size_t sampler_ring_count(const struct sampler *sampler)
{
	return sampler->lane_count;
}

uint64_t sampler_ring_id(const struct sampler *sampler, size_t ring)
{
	return sampler->lanes[ring].first_id;
}
