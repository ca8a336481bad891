#include "counter/sampler.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/param.h>
#include <unistd.h>

#include "counter/kernel.h"
#include "counter/online.h"
#include "counter/refusal.h"
#include "counter/ring.h"
#include "util/file.h"
#include "util/text.h"

/* kernel.perf_event_mlock_kb allows this much by default. */
#define USUAL_RING_BYTES ((size_t)512 << 10)
#define LARGEST_RING_BYTES ((size_t)1 << 30)
#define WAKE_UPS_IN_A_RING 4
#define READ_RETRIES 8
#define PRECISION_WITHOUT_SKID 2
#define METER_FREQUENCY 1000
#define LEAST_STACKS_IN_A_RING 32
#define LEAST_STACK_BYTES 8192U

enum role {
	ROLE_SAMPLED,
	ROLE_IPC,      /* cycles, sampled only for the counts that each sample reads */
	ROLE_TRACKING, /* no samples: mappings and names, even where a core lacks the event */
	ROLE_CPU,      /* the sampled event on a whole CPU, after sampler_add_cpus */
	ROLE_COUNT,
};

/* The events that a sampler opens, in the forms that this kernel accepts. */
struct sampler_config {
	struct member roles[ROLE_COUNT];
	bool has_ipc_event;
	unsigned precision; /* the number of p modifiers, lowered to what every CPU grants */
	struct member instructions; /* joins whichever role has PERF_SAMPLE_READ */
};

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
	size_t buffers_in_batch; /* that have yet to reach its end */
	bool in_batch;
	uint64_t lost, throttles;
	bool has_samples, has_exact_samples;
	uint64_t words[RECORD_MAX_SIZE / sizeof(uint64_t)];
};

/* An event that counts nothing. */
static struct perf_event_attr sampler_dummy_attr(void)
{
	return (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = RECORD_FIELDS,
		.sample_id_all = 1,
		.disabled = 1,
		.exclude_kernel = 1,
		.exclude_hv = 1,
	};
}

/* Changes an error from refusal.h to say "sample" where it says "count". */
static void sampler_reword(struct error *error)
{
	struct error counting = *error;
	const char *rest = text_after(counting.text, "cannot count ");

	if (rest)
		error_set(error, "cannot sample %s", rest);
}

static void set_frequency(struct perf_event_attr *attr, uint32_t frequency)
{
	long limit;

	if (file_read_long(&limit, "%s/proc/sys/kernel/perf_event_max_sample_rate",
			   kernel_root()) &&
	    limit > 0 && frequency > (unsigned long)limit)
		frequency = (uint32_t)limit;
	attr->freq = 1;
	attr->sample_freq = frequency;
	/* With a fixed period, this flag would make a software event sample every time. */
	attr->sample_type |= PERF_SAMPLE_PERIOD;
}

static void set_callers(struct perf_event_attr *attr, const struct sampler_request *request)
{
	attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
	/* Newer kernels want the permission for their own frames even if they are never sampled. */
	attr->exclude_callchain_kernel = attr->exclude_kernel;
	if (!request->stack_bytes)
		return;
	attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	attr->sample_regs_user = RECORD_REGISTERS;
	attr->sample_stack_user = request->stack_bytes;
	attr->exclude_callchain_user = request->call_graph == CALL_GRAPH_DWARF;
}

static void set_tracking(struct perf_event_attr *attr)
{
	attr->mmap = attr->mmap2 = attr->build_id = 1;
	attr->comm = attr->comm_exec = attr->task = 1;
}

static void set_whole_cpu(struct event *event)
{
	event->attr.inherit = event->attr.enable_on_exec = 0;
	/* A clock also ticks on an idle CPU. Some hardware PMUs refuse this bit. */
	event->attr.exclude_idle = event_is_clock(event);
}

/* Removes the attributes that newer kernels added, newest first, until the event opens. */
static bool prepare(struct member *member, struct event event, const struct core_pmus *cores)
{
	event.attr.sample_type |= RECORD_FIELDS;
	event.attr.sample_id_all = 1;
	event.attr.read_format = RECORD_READ_FORMAT | RECORD_READ_LOST;
	member_prepare(member, &event, SCOPE_TASK, cores);
	if (member->error == EINVAL) {
		event.attr.read_format = RECORD_READ_FORMAT;
		member_prepare(member, &event, SCOPE_TASK, cores);
	}
	if (member->error == EINVAL && event.attr.build_id) {
		event.attr.build_id = 0;
		member_prepare(member, &event, SCOPE_TASK, cores);
	}
	return member->status == PTOP_EXACT;
}

/* A generic event at the same levels, and on the same core type, as the sampled one. */
static struct event companion(const struct event *sampled, enum perf_hw_id id)
{
	struct event event = {
		.attr = { .size = sizeof(event.attr),
			  .type = PERF_TYPE_HARDWARE,
			  .config = id,
			  .exclude_user = sampled->attr.exclude_user,
			  .exclude_kernel = sampled->attr.exclude_kernel,
			  .exclude_hv = sampled->attr.exclude_hv,
			  .exclude_guest = sampled->attr.exclude_guest },
		.class = EVENT_CORE,
		.levels_chosen = true,
		.encoded = PTOP_EXACT,
	};

	if (sampled->class == EVENT_CORE)
		text_copy(event.pmu, sizeof(event.pmu), sampled->pmu);
	return event;
}

static bool prepare_reading(struct member *member, struct event event,
			    const struct core_pmus *cores)
{
	event.attr.sample_type |= PERF_SAMPLE_READ;
	return prepare(member, event, cores);
}

/*
 * Samples of cycles carry the counts themselves where they can. Other events get an IPC event
 * beside them; so do inherited ones before Linux 6.12, where an IPC event stays on its own thread.
 */
static void find_way_to_ipc(struct sampler_config *config, const struct core_pmus *cores)
{
	struct member *ipc_event = &config->roles[ROLE_IPC];
	const struct event *sampled = &config->roles[ROLE_SAMPLED].event;
	struct event cycles = companion(sampled, PERF_COUNT_HW_CPU_CYCLES);
	struct event instructions = companion(sampled, PERF_COUNT_HW_INSTRUCTIONS);

	member_prepare(&config->instructions, &instructions, SCOPE_TASK, cores);
	if (config->instructions.status != PTOP_EXACT)
		return;
	if (sampled->attr.type == cycles.attr.type && sampled->attr.config == cycles.attr.config &&
	    prepare_reading(ipc_event, *sampled, cores)) {
		config->roles[ROLE_SAMPLED] = *ipc_event;
		return;
	}
	set_frequency(&cycles.attr, METER_FREQUENCY);
	cycles.attr.enable_on_exec = sampled->attr.enable_on_exec;
	cycles.attr.inherit = sampled->attr.inherit;
	config->has_ipc_event = prepare_reading(ipc_event, cycles, cores);
	cycles.attr.inherit = 0;
	config->has_ipc_event = config->has_ipc_event || prepare_reading(ipc_event, cycles, cores);
}

static int refuse_event(const struct member *member, const char *name, struct error *error)
{
	refusal_explain(error, name, member, SCOPE_TASK);
	sampler_reword(error);
	return -refusal_errno(member);
}

static int refuse_sampling(const struct member *member, const char *name, struct error *error)
{
	if ((member->error != EOPNOTSUPP && member->error != EINVAL) ||
	    event_is_clock(&member->event))
		return refuse_event(member, name, error);
	error_set(
		error,
		"cannot sample %s: it counts here, but cannot interrupt the CPU (sample cpu-clock)",
		name);
	return -member->error;
}

static int sampler_config_find(struct sampler_config *config, const struct sampler_request *request,
			       const struct core_pmus *cores, struct error *error)
{
	struct member *sampled = &config->roles[ROLE_SAMPLED];
	struct event tracking = { .attr = sampler_dummy_attr(), .encoded = PTOP_EXACT };
	struct event event = request->event;

	/* x86 refuses precision to an event with no period, and core types differ in it. */
	config->precision = event.attr.precise_ip;
	event.attr.precise_ip = 0;
	/* Counting it first settles the privilege levels, and tells the two refusals apart. */
	member_prepare(sampled, &event, SCOPE_TASK, cores);
	if (sampled->status != PTOP_EXACT)
		return refuse_event(sampled, request->name, error);
	event = sampled->event;
	event.attr.sample_period = request->period;
	if (!request->period)
		set_frequency(&event.attr,
			      request->frequency ? request->frequency : SAMPLER_FREQUENCY);
	if (request->callers)
		set_callers(&event.attr, request);
	event.attr.inherit = request->inherit;
	event.attr.enable_on_exec = request->enable_on_exec;
	if (!prepare(sampled, event, cores))
		return refuse_sampling(sampled, request->name, error);
	config->roles[ROLE_CPU] = *sampled;
	set_whole_cpu(&config->roles[ROLE_CPU].event);
	if (request->ipc)
		find_way_to_ipc(config, cores);
	if (request->tracks) {
		set_tracking(&tracking.attr);
		tracking.attr.inherit = 1;
		tracking.attr.enable_on_exec = request->enable_on_exec;
		prepare(&config->roles[ROLE_TRACKING], tracking, cores);
	}
	return 0;
}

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

static int map_ring(const struct sampler *sampler, struct cpu_buffer *buffer, size_t size)
{
	struct perf_event_attr attr = sampler_dummy_attr();
	struct epoll_event interest = { .events = EPOLLIN };

	/* With wakeup_events left at 0, the kernel would wake the reader only at half full. */
	attr.watermark = 1;
	attr.wakeup_watermark = (uint32_t)(size / WAKE_UPS_IN_A_RING);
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

/* Falls to the highest precision that this CPU grants. */
static int open_precisely(struct sampler_config *config, struct perf_event_attr attr, pid_t tid,
			  int cpu)
{
	for (unsigned precision = config->precision;; precision--) {
		attr.precise_ip = precision & 3;
		int fd = kernel_counter_open(&attr, tid, cpu, -1);

		if (fd >= 0)
			config->precision = precision;
		if (fd >= 0 || !precision)
			return fd;
	}
}

static int open_counter(struct sampler *sampler, struct cpu_buffer *buffer, pid_t tid,
			enum role role)
{
	const struct member *member = &sampler->config.roles[role];
	const struct pmu *core = member->event.class == EVENT_CORE ? buffer->core : NULL;
	struct perf_event_attr attr = member_attr(member, core);

	if (core && !member_on_core(member, core))
		return 0;
	attr.disabled = 1;
	int fd = role == ROLE_SAMPLED || role == ROLE_CPU
			 ? open_precisely(&sampler->config, attr, tid, buffer->cpu)
			 : kernel_counter_open(&attr, tid, buffer->cpu, -1);

	/* A core type may lack the event. Its time then shows as not sampled. */
	if (fd < 0)
		return core && fd == -ENOENT ? 0 : fd;
	struct sampler_counter *counter = add_counter(sampler);

	if (!counter) {
		kernel_counter_close(fd);
		return -ENOMEM;
	}
	*counter = (struct sampler_counter){
		.fd = fd, .instructions_fd = -1, .tid = tid, .role = role
	};
	int result = kernel_ring_join(fd, buffer->fd, &counter->id);

	if (role == ROLE_SAMPLED && !buffer->first_id)
		buffer->first_id = counter->id;
	if (attr.sample_type & PERF_SAMPLE_READ) {
		struct perf_event_attr second = member_attr(&sampler->config.instructions, core);

		/* If this fails, samples come without counts, and give no IPC. */
		second.inherit = attr.inherit;
		counter->instructions_fd = kernel_counter_open(&second, tid, buffer->cpu, fd);
	}
	return result || attr.enable_on_exec ? result : kernel_counter_enable(fd, true);
}

static int open_counters(struct sampler *sampler, pid_t tid, enum role role)
{
	size_t first = sampler->counter_count;
	int result = 0;

	for (size_t i = 0; !result && i < sampler->buffer_count; i++)
		result = open_counter(sampler, &sampler->buffers[i], tid, role);
	if (result)
		close_counters_from(sampler, first);
	return !result && sampler->counter_count == first ? -EOPNOTSUPP : result;
}

int sampler_attach(struct sampler *sampler, pid_t tid, bool sampled, struct error *error)
{
	const struct sampler_config *config = &sampler->config;
	char target[32];
	int result = 0;

	if (config->roles[ROLE_TRACKING].event.attr.mmap)
		result = open_counters(sampler, tid, ROLE_TRACKING);
	if (!result && sampled)
		result = open_counters(sampler, tid, ROLE_SAMPLED);
	if (!result && sampled && config->has_ipc_event)
		open_counters(sampler, tid, ROLE_IPC);
	if (result) {
		snprintf(target, sizeof(target), "thread %d", tid);
		refusal_explain_target(error, target, -result);
		sampler_reword(error);
	}
	return result;
}

bool sampler_add_cpus(struct sampler *sampler)
{
	return !open_counters(sampler, -1, ROLE_CPU);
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
	ring_copy(ring, 0, words, header.size);
	const struct sampler_counter *counter = bsearch(
		&id, sampler->counters, sampler->counter_count, sizeof(*counter), compare_ids);

	if (!counter || !ring_record_parse(record, words, header.size,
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

static bool take(struct sampler *sampler, struct cpu_buffer *buffer, struct ring_record *record)
{
	const struct sampler_counter *counter =
		read_record(sampler, &buffer->ring, buffer->next, sampler->words, record);

	if (!counter)
		return false;
	record->ring = (size_t)(buffer - sampler->buffers);
	if (record->kind == RECORD_SAMPLE)
		classify_sample(sampler, buffer, counter->role, record);
	sampler->lost += record->kind == RECORD_LOST ? record->lost : 0;
	sampler->throttles += record->kind == RECORD_THROTTLE && counter->role != ROLE_IPC;
	return true;
}

bool sampler_next(struct sampler *sampler, struct ring_record *record)
{
	struct cpu_buffer *buffer;

	if (!sampler->in_batch)
		start_batch(sampler);
	sampler->in_batch = false;
	while (!sampler->in_batch && sampler->buffers_in_batch &&
	       (buffer = oldest_buffer(sampler))) {
		sampler->in_batch = take(sampler, buffer, record);
		sampler->buffers_in_batch -= is_in_batch(buffer);
		ring_release(&buffer->ring, buffer->next.size);
		peek(buffer);
		sampler->buffers_in_batch += is_in_batch(buffer);
	}
	return sampler->in_batch;
}

struct counter_reply {
	uint64_t count, enabled, running;
	uint64_t value, lost; /* the leader's; `lost` is there only with RECORD_READ_LOST */
	uint64_t instructions[2];
};

static struct counter_reply read_counter(const struct sampler_counter *counter)
{
	struct counter_reply reply = { 0 };

	/* Reading an inherited group fails briefly while a fork copies it. */
	for (int i = 0; i < READ_RETRIES; i++)
		if (kernel_counter_read(counter->fd, &reply, sizeof(reply)) != -ECHILD)
			break;
	return reply;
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

		/* Each of a thread's events is enabled wherever it runs: take that time once. */
		if (sampler->counters[i].tid != tid)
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
