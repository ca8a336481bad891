/*
 * Lets the simulated PMU sample. Through the linker's --wrap, every event of a sampler goes to the
 * real kernel, with cpu-clock in place of a hardware event. The instructions that a sample reads
 * are then modelled from its address.
 *
 *   PTOP_SIM_IPC   "START END IPC ...", with addresses in hexadecimal. Other code has an IPC of 1.5
 */
#include <pthread.h>
#include <stdatomic.h>

#include "counter/kernel.h"
#include "counter/ring_record.h"
#include "util/vec.h"

#define MOST_DESCRIPTORS 65536
#define USUAL_IPC 1.5

/* The build compiles kernel.c a second time, with host_ for kernel_ in its names. */
#define ROUTE(type, name, ...)                                         \
	type host_##name(__VA_ARGS__);                                 \
	type sim_##name(__VA_ARGS__) __asm__("__real_kernel_" #name);  \
	type wrap_##name(__VA_ARGS__) __asm__("__wrap_kernel_" #name); \
	type wrap_##name(__VA_ARGS__)

static atomic_bool is_host[MOST_DESCRIPTORS];

static bool on_host(int fd)
{
	return fd >= 0 && fd < MOST_DESCRIPTORS && is_host[fd];
}

ROUTE(int, counter_open, const struct perf_event_attr *attr, pid_t pid, int cpu, int leader)
{
	struct perf_event_attr clock = *attr;
	bool is_software = attr->type == PERF_TYPE_SOFTWARE;

	if (!attr->sample_period && !on_host(leader) &&
	    !(is_software && attr->config == PERF_COUNT_SW_DUMMY))
		return sim_counter_open(attr, pid, cpu, leader);
	clock.type = PERF_TYPE_SOFTWARE;
	clock.config = is_software ? attr->config : PERF_COUNT_SW_CPU_CLOCK;
	int fd = host_counter_open(&clock, pid, cpu, leader);

	if (fd >= 0 && fd < MOST_DESCRIPTORS)
		is_host[fd] = true;
	return fd;
}

ROUTE(ssize_t, counter_read, int fd, void *buffer, size_t size)
{
	return (on_host(fd) ? host_counter_read : sim_counter_read)(fd, buffer, size);
}

ROUTE(int, counter_enable, int fd, bool enable)
{
	return (on_host(fd) ? host_counter_enable : sim_counter_enable)(fd, enable);
}

ROUTE(void, counter_close, int fd)
{
	if (!on_host(fd)) {
		sim_counter_close(fd);
		return;
	}
	is_host[fd] = false;
	host_counter_close(fd);
}

ROUTE(int, ring_map, int fd, size_t size, struct perf_event_mmap_page **page)
{
	return host_ring_map(fd, size, page);
}

ROUTE(void, ring_unmap, struct perf_event_mmap_page *page, size_t size)
{
	host_ring_unmap(page, size);
}

ROUTE(int, ring_join, int fd, int owner, uint64_t *id)
{
	return host_ring_join(fd, owner, id);
}

static double ipc_at(uint64_t address)
{
	for (char *text = getenv("PTOP_SIM_IPC"), *before = NULL; text && text != before;) {
		before = text;
		uint64_t start = strtoull(text, &text, 16), end = strtoull(text, &text, 16);
		double ipc = strtod(text, &text);

		if (address >= start && address < end)
			return ipc;
	}
	return USUAL_IPC;
}

/* The counts of one thread on one CPU, at one sample. */
struct counts {
	pid_t tid;
	uint64_t id, cycles, instructions;
};

/* All are kept, because a sampler may look at a record more than once. */
static void model_instructions(struct ring_record *record)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	static VEC(struct counts) history;
	struct counts counts = { record->tid, record->id };

	pthread_mutex_lock(&lock);
	for (size_t i = history.len; i--;) {
		const struct counts *old = &history.items[i];

		if (old->tid == counts.tid && old->id == counts.id &&
		    old->cycles <= record->sample.cycles) {
			counts = *old;
			break;
		}
	}
	if (counts.cycles < record->sample.cycles) {
		counts.instructions += (uint64_t)((double)(record->sample.cycles - counts.cycles) *
						  ipc_at(record->sample.address));
		counts.cycles = record->sample.cycles;
		*vec_push(&history) = counts;
	}
	record->sample.instructions = counts.instructions;
	pthread_mutex_unlock(&lock);
}

bool real_parse(struct ring_record *record, const uint64_t *words, size_t size,
		const struct perf_event_attr *attr) __asm__("__real_ring_record_parse");
bool wrap_parse(struct ring_record *record, const uint64_t *words, size_t size,
		const struct perf_event_attr *attr) __asm__("__wrap_ring_record_parse");

bool wrap_parse(struct ring_record *record, const uint64_t *words, size_t size,
		const struct perf_event_attr *attr)
{
	if (!real_parse(record, words, size, attr))
		return false;
	if (record->kind == RECORD_SAMPLE && record->sample.has_counts)
		model_instructions(record);
	return true;
}
