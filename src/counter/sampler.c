#include "counter/sampler.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "counter/kernel.h"
#include "counter/online.h"
#include "counter/refusal.h"
#include "counter/ring.h"
#include "counter/sampler_config.h"
#include "counter/target.h"
#include "util/clock.h"
#include "util/text.h"

/* kernel.perf_event_mlock_kb allows this much by default. */
#define USUAL_RING_BYTES ((size_t)512 << 10)
#define LARGEST_RING_BYTES ((size_t)1 << 30)
#define WAKE_UPS_IN_A_RING 4
#define PERIODS_BETWEEN_CHANGES 200
#define RATE_SPREAD 0.4
#define GOLDEN_STEP 0x9e3779b9U /* Its multiples cover the range evenly, however few they are. */
#define PRECISION_WITHOUT_SKID 2
#define LEAST_STACKS_IN_A_RING 32
#define LEAST_STACK_BYTES 8192U

/* One CPU's ring. An event on this process owns it, so it outlives any thread that is sampled. */
struct cpu_buffer {
	int cpu, fd;
	const struct pmu *core; /* NULL unless the CPU is hybrid */
	struct ring ring;
	uint64_t first_id;
	bool by_cpu; /* the whole CPU's samples have taken the place of the threads' */
	uint64_t batch_end;
	bool has_next;
	struct perf_event_header next;
	uint64_t next_time;
};

/* One event on one CPU, for one thread or for all. */
struct sampler_counter {
	uint64_t id;
	int fd, instructions_fd;
	pid_t tid;
	enum role role;
};

struct sampler {
	struct sampler_config config;
	struct core_pmus cores;
	int epoll_fd;
	struct cpu_buffer *buffers;
	size_t buffer_count;
	struct sampler_counter *counters; /* in the order opened, which is that of their ids */
	size_t counter_count, counter_capacity;
	size_t buffers_in_batch;  /* that have yet to reach its end */
	struct cpu_buffer *given; /* Its oldest record is in the caller's hands; or NULL. */
	uint64_t lost, throttles;
	uint64_t cpus_attached_at; /* or 0 */
	bool in_cgroup;
	uint64_t cpu_period; /* of whole CPUs' clocks, once it has been changed */
	uint64_t period_change_due;
	uint32_t period_changes;
	bool has_samples, has_exact_samples;
	uint64_t words[RECORD_MAX_SIZE / sizeof(uint64_t)];
};

static int find_buffers(struct sampler *sampler)
{
	struct cpuset online;

	online_cpus(&online);
	sampler->buffers = calloc(cpuset_count(&online) + 1, sizeof(*sampler->buffers));
	if (!sampler->buffers)
		return -ENOMEM;
	for (int cpu = 0; cpu < MAX_CPUS; cpu++) {
		struct cpu_buffer buffer = { .cpu = cpu, .fd = -1 };

		if (!cpuset_has(&online, cpu))
			continue;
		for (size_t i = 0; sampler->cores.count > 1 && i < sampler->cores.count; i++)
			if (pmu_covers(&sampler->cores.pmus[i], cpu))
				buffer.core = &sampler->cores.pmus[i];
		sampler->buffers[sampler->buffer_count++] = buffer;
	}
	return 0;
}

/* The events of one ring, and of one group, must have the same clock. */
static void set_clock(const struct sampler *sampler, struct perf_event_attr *attr)
{
	attr->use_clockid = sampler->config.monotonic;
	attr->clockid = sampler->config.monotonic ? CLOCK_MONOTONIC : 0;
}

static int map_ring(const struct sampler *sampler, struct cpu_buffer *buffer, size_t size)
{
	struct perf_event_attr attr = sampler_dummy_attr();
	struct epoll_event interest = { .events = EPOLLIN };

	/* With wakeup_events left at 0, the kernel would wake the reader only at half full. */
	attr.watermark = 1;
	attr.wakeup_watermark = (uint32_t)(size / WAKE_UPS_IN_A_RING);
	set_clock(sampler, &attr);
	buffer->fd = kernel_counter_open(&attr, getpid(), buffer->cpu, -1);
	if (buffer->fd == -ESRCH) /* the first thread has ended */
		buffer->fd = kernel_counter_open(&attr, 0, buffer->cpu, -1);
	int result = buffer->fd < 0 ? buffer->fd
				    : kernel_ring_map(buffer->fd, size, &buffer->ring.control);

	if (result)
		return result;
	buffer->ring.data = (const char *)buffer->ring.control + getpagesize();
	buffer->ring.size = size;
	return epoll_ctl(sampler->epoll_fd, EPOLL_CTL_ADD, buffer->fd, &interest) ? -errno : 0;
}

static void unmap_rings(struct sampler *sampler)
{
	for (size_t i = 0; i < sampler->buffer_count; i++) {
		struct cpu_buffer *buffer = &sampler->buffers[i];

		if (buffer->ring.control)
			kernel_ring_unmap(buffer->ring.control, buffer->ring.size);
		if (buffer->fd >= 0)
			kernel_counter_close(buffer->fd);
		buffer->ring.control = NULL;
		buffer->fd = -1;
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

		for (size_t i = 0; !result && i < sampler->buffer_count; i++)
			result = map_ring(sampler, &sampler->buffers[i], size);
		if ((result != -EPERM && result != -ENOMEM) || size == page)
			return result;
		unmap_rings(sampler);
	}
}

/* A ring that holds only a few copies of a stack would lose samples at the least delay. */
static void fit_stacks_to_rings(struct sampler *sampler)
{
	size_t most =
		MAX(sampler->buffers[0].ring.size / LEAST_STACKS_IN_A_RING, LEAST_STACK_BYTES);

	for (size_t role = 0; role < ROLE_COUNT; role++) {
		struct perf_event_attr *attr = &sampler->config.roles[role].event.attr;

		attr->sample_stack_user = (uint32_t)MIN(attr->sample_stack_user, most);
	}
}

static int make_rings(struct sampler *sampler, const struct sampler_request *request,
		      struct error *error)
{
	sampler->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	int result = sampler->epoll_fd < 0 ? -errno : find_buffers(sampler);

	if (!result)
		result = map_rings(sampler,
				   request->ring_bytes ? request->ring_bytes : USUAL_RING_BYTES);
	if (!result) {
		fit_stacks_to_rings(sampler);
	} else if (result == -EPERM) {
		error_set(error,
			  "cannot sample %s: this user may lock no more memory (end other "
			  "profilers, or raise `ulimit -l` or kernel.perf_event_mlock_kb)",
			  request->name);
	} else {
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
	int result = sampler_config_find(&sampler->config, request, &sampler->cores, error);

	if (!result)
		result = make_rings(sampler, request, error);
	if (result)
		sampler_close(sampler);
	else
		*opened = sampler;
	return result;
}

static void close_counters_from(struct sampler *sampler, size_t first)
{
	while (sampler->counter_count > first) {
		const struct sampler_counter *counter =
			&sampler->counters[--sampler->counter_count];

		if (counter->instructions_fd >= 0)
			kernel_counter_close(counter->instructions_fd);
		kernel_counter_close(counter->fd);
	}
}

void sampler_close(struct sampler *sampler)
{
	if (!sampler)
		return;
	close_counters_from(sampler, 0);
	unmap_rings(sampler);
	if (sampler->epoll_fd >= 0)
		close(sampler->epoll_fd);
	free(sampler->counters);
	free(sampler->buffers);
	free(sampler);
}

static struct sampler_counter *add_counter(struct sampler *sampler)
{
	if (sampler->counter_count == sampler->counter_capacity) {
		size_t capacity = 2 * sampler->counter_capacity + sampler->buffer_count;
		struct sampler_counter *counters =
			reallocarray(sampler->counters, capacity, sizeof(*counters));

		if (!counters)
			return NULL;
		sampler->counters = counters;
		sampler->counter_capacity = capacity;
	}
	return &sampler->counters[sampler->counter_count++];
}

static int open_on(const struct perf_event_attr *attr, struct group_target target, int leader)
{
	return target.in_cgroup
		       ? kernel_counter_open_cgroup(attr, target.cgroup_fd, target.cpu, leader)
		       : kernel_counter_open(attr, target.pid, target.cpu, leader);
}

/* Falls to the highest precision that this CPU grants. */
static int open_precisely(struct sampler_config *config, struct perf_event_attr attr,
			  struct group_target target)
{
	for (unsigned precision = config->precision;; precision--) {
		attr.precise_ip = precision & 3;
		int fd = open_on(&attr, target, -1);

		if (fd >= 0)
			config->precision = precision;
		if (fd >= 0 || !precision)
			return fd;
	}
}

static int open_counter(struct sampler *sampler, struct cpu_buffer *buffer,
			struct group_target target, enum role role)
{
	const struct member *member = &sampler->config.roles[role];
	const struct pmu *core = member->event.class == EVENT_CORE ? buffer->core : NULL;
	struct perf_event_attr attr = member_attr(member, core);

	if (core && !member_on_core(member, core))
		return 0;
	attr.disabled = 1;
	set_clock(sampler, &attr);
	target.cpu = buffer->cpu;
	if (target.pid == ANY_TASK) {
		attr.inherit = attr.enable_on_exec = 0;
		/* A clock also ticks on an idle CPU. Some hardware PMUs refuse this bit. */
		attr.exclude_idle = event_is_clock(&member->event);
	}
	int fd = role == ROLE_SAMPLED || role == ROLE_CPU
			 ? open_precisely(&sampler->config, attr, target)
			 : open_on(&attr, target, -1);

	/* A core type may lack the event. Its time then shows as not sampled. */
	if (fd < 0)
		return core && fd == -ENOENT ? 0 : fd;
	struct sampler_counter *counter = add_counter(sampler);

	if (!counter) {
		kernel_counter_close(fd);
		return -ENOMEM;
	}
	*counter = (struct sampler_counter){
		.fd = fd, .instructions_fd = -1, .tid = target.pid, .role = role
	};
	int result = kernel_ring_join(fd, buffer->fd, &counter->id);

	if (role == ROLE_SAMPLED && !buffer->first_id)
		buffer->first_id = counter->id;
	if (attr.sample_type & PERF_SAMPLE_READ) {
		struct perf_event_attr second = member_attr(&sampler->config.instructions, core);

		/* If this fails, samples come without counts, and give no IPC. */
		second.inherit = attr.inherit;
		set_clock(sampler, &second);
		counter->instructions_fd = open_on(&second, target, fd);
	}
	return result || attr.enable_on_exec ? result : kernel_counter_enable(fd, true);
}

static int open_counters(struct sampler *sampler, struct group_target target, enum role role)
{
	size_t first = sampler->counter_count;
	int result = 0;

	for (size_t i = 0; !result && i < sampler->buffer_count; i++)
		if (target.cpu == ANY_CPU || target.cpu == sampler->buffers[i].cpu)
			result = open_counter(sampler, &sampler->buffers[i], target, role);
	if (result)
		close_counters_from(sampler, first);
	return !result && sampler->counter_count == first ? -EOPNOTSUPP : result;
}

static int open_roles(struct sampler *sampler, struct group_target target, bool sampled)
{
	const struct sampler_config *config = &sampler->config;
	size_t first = sampler->counter_count;
	int result = 0;

	/* Code that runs on one CPU, or in one cgroup, may have been mapped in another. */
	if (config->roles[ROLE_TRACKING].event.attr.mmap)
		result = open_counters(sampler, (struct group_target){ target.pid, ANY_CPU },
				       ROLE_TRACKING);
	if (!result && sampled)
		result = open_counters(sampler, target, ROLE_SAMPLED);
	if (!result && sampled && config->has_ipc_event)
		open_counters(sampler, target, ROLE_IPC);
	if (result && target.pid == ANY_TASK)
		close_counters_from(sampler, first);
	return result;
}

int sampler_attach(struct sampler *sampler, pid_t tid, bool sampled, struct error *error)
{
	int result = open_roles(sampler, (struct group_target){ tid, ANY_CPU }, sampled);
	char name[32];

	if (result) {
		snprintf(name, sizeof(name), "thread %d", tid);
		refusal_explain_target(error, name, -result);
		sampler_reword(error);
	}
	return result;
}

int sampler_attach_cpus(struct sampler *sampler, int cpu, int cgroup_fd, const char *name,
			struct error *error)
{
	struct group_target target = { ANY_TASK, cpu, .in_cgroup = cgroup_fd >= 0,
				       .cgroup_fd = cgroup_fd };
	struct member refused = sampler->config.roles[ROLE_SAMPLED];
	int result = cpu == ANY_CPU ? 0 : -ENODEV;

	for (size_t i = 0; i < sampler->buffer_count; i++)
		result = sampler->buffers[i].cpu == cpu ? 0 : result;
	sampler->in_cgroup = target.in_cgroup;
	sampler->cpus_attached_at = counter_clock_ns();
	result = result ? result : open_roles(sampler, target, true);
	if (!result)
		return 0;
	refused.error = -result;
	if (result == -EACCES)
		refusal_explain(error, name, &refused, SCOPE_CPU);
	else
		refusal_explain_target(error, name, -result);
	sampler_reword(error);
	return result;
}

bool sampler_add_cpus(struct sampler *sampler)
{
	sampler->cpus_attached_at = counter_clock_ns();
	return !open_counters(sampler, (struct group_target){ ANY_TASK, ANY_CPU }, ROLE_CPU);
}

int sampler_fd(const struct sampler *sampler)
{
	return sampler->epoll_fd;
}

const struct perf_event_attr *sampler_attr(const struct sampler *sampler)
{
	return &sampler->config.roles[ROLE_SAMPLED].event.attr;
}

size_t sampler_ring_count(const struct sampler *sampler)
{
	return sampler->buffer_count;
}

uint64_t sampler_ring_id(const struct sampler *sampler, size_t ring)
{
	return sampler->buffers[ring].first_id;
}

static void peek(struct cpu_buffer *buffer)
{
	size_t time_at, id_at;

	buffer->has_next = ring_peek(&buffer->ring, &buffer->next);
	buffer->next_time = 0;
	if (buffer->has_next && ring_record_locate(buffer->next, &time_at, &id_at))
		ring_copy(&buffer->ring, time_at, &buffer->next_time, sizeof(buffer->next_time));
}

static bool is_in_batch(const struct cpu_buffer *buffer)
{
	return buffer->has_next && buffer->ring.tail < buffer->batch_end;
}

/*
 * A batch is the records that a first pass over the rings finds. A sample in it may need a mapping
 * that reached another ring just after that ring was checked, so the records of a second pass are
 * merged in.
 */
static void start_batch(struct sampler *sampler)
{
	for (size_t i = 0; i < sampler->buffer_count; i++) {
		ring_look(&sampler->buffers[i].ring);
		sampler->buffers[i].batch_end = sampler->buffers[i].ring.head;
	}
	sampler->buffers_in_batch = 0;
	for (size_t i = 0; i < sampler->buffer_count; i++) {
		ring_look(&sampler->buffers[i].ring);
		peek(&sampler->buffers[i]);
		sampler->buffers_in_batch += is_in_batch(&sampler->buffers[i]);
	}
}

static struct cpu_buffer *oldest_buffer(const struct sampler *sampler)
{
	struct cpu_buffer *oldest = NULL;

	for (struct cpu_buffer *buffer = sampler->buffers;
	     buffer < sampler->buffers + sampler->buffer_count; buffer++)
		if (buffer->has_next && (!oldest || buffer->next_time < oldest->next_time))
			oldest = buffer;
	return oldest;
}

static int compare_ids(const void *key, const void *item)
{
	uint64_t id = *(const uint64_t *)key;
	const struct sampler_counter *counter = item;

	return (id > counter->id) - (id < counter->id);
}

static void classify_sample(struct sampler *sampler, struct cpu_buffer *buffer, enum role role,
			    struct ring_record *record)
{
	record->of_cpu = role == ROLE_CPU;
	buffer->by_cpu |= record->of_cpu;
	record->for_ipc = role == ROLE_IPC || (role == ROLE_SAMPLED && buffer->by_cpu);
	sampler->has_samples |= !record->for_ipc;
	sampler->has_exact_samples |= !record->for_ipc && record->misc & PERF_RECORD_MISC_EXACT_IP;
}

/* Gives the event that wrote the oldest record; NULL if it is closed or the record is damaged. */
static const struct sampler_counter *read_record(const struct sampler *sampler,
						 const struct ring *ring,
						 struct perf_event_header header, uint64_t *words,
						 struct ring_record *record)
{
	size_t time_at, id_at;
	uint64_t id;

	if (!ring_record_locate(header, &time_at, &id_at) || !sampler->counters)
		return NULL;
	ring_copy(ring, id_at, &id, sizeof(id));
	const struct sampler_counter *counter = bsearch(
		&id, sampler->counters, sampler->counter_count, sizeof(*counter), compare_ids);

	if (!counter || !ring_record_parse(record, ring_view(ring, header.size, words), header.size,
					   &sampler->config.roles[counter->role].event.attr))
		return NULL;
	record->sampler = sampler;
	return counter;
}

void sampler_preview(const struct sampler *sampler,
		     bool (*visit)(const struct ring_record *sample, void *context), void *context)
{
	uint64_t *words = malloc(RECORD_MAX_SIZE);
	bool goes_on = words;

	for (size_t i = 0; goes_on && i < sampler->buffer_count; i++) {
		struct ring ring = sampler->buffers[i].ring;
		struct perf_event_header header;
		struct ring_record record;

		for (; goes_on && ring_header(&ring, &header); ring.tail += header.size)
			if (header.type == PERF_RECORD_SAMPLE &&
			    read_record(sampler, &ring, header, words, &record))
				goes_on = visit(&record, context);
	}
	free(words);
}

static bool samples_whole_cpu(const struct sampler_counter *counter)
{
	return counter->tid == ANY_TASK &&
	       (counter->role == ROLE_SAMPLED || counter->role == ROLE_CPU);
}

/*
 * A clock's period is fixed, and each interrupt delays the program a little. Work that repeats
 * about once a period then locks in step with it, and is always sampled at the same point. So the
 * rate moves around the one that was asked for.
 */
static void vary_cpu_clocks(struct sampler *sampler)
{
	const struct event *event = &sampler->config.roles[ROLE_SAMPLED].event;

	if (!sampler->cpus_attached_at || !event_is_clock(event) || !event->attr.freq ||
	    now_ns() < sampler->period_change_due)
		return;
	uint32_t step = INT32_MAX + sampler->period_changes++ * GOLDEN_STEP;
	double factor = 1 + RATE_SPREAD * ((double)step / UINT32_MAX - 0.5);
	uint64_t period = (uint64_t)((double)NS_PER_S / (factor * (double)event->attr.sample_freq));

	/* A change starts the period anew, so it must be rare. */
	sampler->period_change_due = now_ns() + PERIODS_BETWEEN_CHANGES * period;
	for (size_t i = 0; i < sampler->counter_count; i++)
		if (samples_whole_cpu(&sampler->counters[i]) &&
		    !kernel_counter_set_period(sampler->counters[i].fd, period))
			sampler->cpu_period = period;
}

static bool take(struct sampler *sampler, struct cpu_buffer *buffer, struct ring_record *record)
{
	const struct sampler_counter *counter =
		read_record(sampler, &buffer->ring, buffer->next, sampler->words, record);

	if (!counter)
		return false;
	record->ring = (size_t)(buffer - sampler->buffers);
	if (record->kind == RECORD_SAMPLE)
		classify_sample(sampler, buffer, counter->role, record);
	/* The kernel goes on reporting a clock's first period. */
	if (record->kind == RECORD_SAMPLE && sampler->cpu_period && samples_whole_cpu(counter))
		record->sample.period = sampler->cpu_period;
	sampler->lost += record->kind == RECORD_LOST ? record->lost : 0;
	sampler->throttles += record->kind == RECORD_THROTTLE && counter->role != ROLE_IPC;
	return true;
}

static void move_on(struct sampler *sampler, struct cpu_buffer *buffer)
{
	sampler->buffers_in_batch -= is_in_batch(buffer);
	ring_release(&buffer->ring, buffer->next.size);
	peek(buffer);
	sampler->buffers_in_batch += is_in_batch(buffer);
}

bool sampler_next(struct sampler *sampler, struct ring_record *record)
{
	if (sampler->given)
		move_on(sampler, sampler->given);
	else
		start_batch(sampler);
	while (sampler->buffers_in_batch && (sampler->given = oldest_buffer(sampler))) {
		if (take(sampler, sampler->given, record))
			return true;
		move_on(sampler, sampler->given);
	}
	sampler->given = NULL;
	vary_cpu_clocks(sampler);
	return false;
}

struct counter_reply {
	uint64_t count, enabled, running;
	uint64_t value, lost; /* the leader's; `lost` is there only with RECORD_READ_LOST */
	uint64_t instructions[2];
};

static struct counter_reply read_counter(const struct sampler_counter *counter)
{
	struct counter_reply reply = { 0 };

	counter_read_with_retries(counter->fd, &reply, sizeof(reply));
	return reply;
}

/* Some kernels start a cgroup's times at the age of the machine, and not both alike. */
static void bound_cgroup_times(const struct sampler *sampler, struct counter_reply *reply)
{
	bool has_counter = sampler->config.roles[ROLE_SAMPLED].event.class == EVENT_CORE;
	uint64_t gap = has_counter ? excess(reply->enabled, reply->running) : 0;

	reply->enabled = MIN(reply->enabled, counter_clock_ns() - sampler->cpus_attached_at);
	reply->running = excess(reply->enabled, gap);
}

/* Arm accepts any precise_ip and ignores it. Only a flag in the samples shows that. */
static uint32_t precision_in_force(const struct sampler *sampler)
{
	const struct sampler_config *config = &sampler->config;
	bool ignored = config->roles[ROLE_SAMPLED].event.class == EVENT_CORE &&
		       config->precision >= PRECISION_WITHOUT_SKID && sampler->has_samples &&
		       !sampler->has_exact_samples;

	return ignored ? 0 : config->precision;
}

/* The CPUs' events wait for counters and lose samples apart from the threads'. */
static void add_cpu_totals(const struct sampler *sampler, struct ptop_sampler_totals *totals)
{
	double enabled = 0, running = 0;

	for (size_t i = 0; i < sampler->counter_count; i++) {
		if (sampler->counters[i].role != ROLE_CPU)
			continue;
		struct counter_reply reply = read_counter(&sampler->counters[i]);

		enabled += (double)reply.enabled;
		running += (double)reply.running;
		totals->lost += reply.lost;
	}
	if (running < enabled)
		totals->running_ns = MIN(totals->running_ns, (uint64_t)((double)totals->enabled_ns *
									running / enabled));
}

struct ptop_sampler_totals sampler_totals(const struct sampler *sampler, uint64_t *count)
{
	const struct event *event = &sampler->config.roles[ROLE_SAMPLED].event;
	struct ptop_sampler_totals totals = {
		.throttles = sampler->throttles,
		.ring_bytes = sampler->buffers[0].ring.size,
		.frequency = event->attr.freq ? (uint32_t)event->attr.sample_freq : 0,
		/* Not event_mode: a clock counts all levels, but samples only those asked for. */
		.levels = (event->attr.exclude_user ? 0U : PTOP_USER) |
			  (event->attr.exclude_kernel ? 0U : PTOP_KERNEL),
		.precision = precision_in_force(sampler),
	};
	uint64_t thread_enabled = 0, events = 0;
	pid_t tid = -1;

	for (size_t i = 0; i < sampler->counter_count; i++) {
		if (sampler->counters[i].role != ROLE_SAMPLED)
			continue;
		struct counter_reply reply = read_counter(&sampler->counters[i]);

		if (sampler->in_cgroup && sampler->counters[i].tid == ANY_TASK)
			bound_cgroup_times(sampler, &reply);
		/* Each of a thread's events is enabled wherever it runs: take that time once. */
		if (sampler->counters[i].tid != tid || tid == ANY_TASK)
			thread_enabled = 0;
		tid = sampler->counters[i].tid;
		if (reply.enabled > thread_enabled) {
			totals.enabled_ns += reply.enabled - thread_enabled;
			thread_enabled = reply.enabled;
		}
		totals.running_ns += reply.running;
		events += reply.value;
		totals.lost += event->attr.read_format & RECORD_READ_LOST ? reply.lost : 0;
	}
	if (count)
		*count = events;
	add_cpu_totals(sampler, &totals);
	/* A ring reports a loss only before its next record, which may never come. */
	totals.lost = MAX(totals.lost, sampler->lost);
	totals.enabled_ns = MAX(totals.enabled_ns, totals.running_ns);
	return totals;
}
