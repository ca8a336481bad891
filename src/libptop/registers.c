#include "libptop/registers.h"

#include <pthread.h>
#include <sys/mman.h>

#include "counter/kernel.h"
#include "util/file.h"

#define ARM_USER_ACCESS 2 /* in config1 */

/* A child of fork has neither the pages nor the counters, and finds this memory zeroed. */
struct registers {
	size_t count;
	pthread_t owner;
	const struct perf_event_mmap_page *pages[GROUP_MAX_MEMBERS];
};

#if defined(__x86_64__) || defined(__i386__)

#define HAS_REGISTERS true

static uint64_t read_register(uint32_t number)
{
	return __builtin_ia32_rdpmc((int)number);
}

static uint64_t read_timer(void)
{
	return __builtin_ia32_rdtsc();
}

#elif defined(__aarch64__)

#define HAS_REGISTERS true

/* The register's number is part of the instruction. */
#define CASE(n)                                                               \
	case n:                                                               \
		__asm__ volatile("mrs %0, pmevcntr" #n "_el0" : "=r"(value)); \
		break;
#define FIVE_CASES(a, b, c, d, e) CASE(a) CASE(b) CASE(c) CASE(d) CASE(e)

static uint64_t read_register(uint32_t number)
{
	uint64_t value;

	switch (number) {
		FIVE_CASES(0, 1, 2, 3, 4)
		FIVE_CASES(5, 6, 7, 8, 9)
		FIVE_CASES(10, 11, 12, 13, 14)
		FIVE_CASES(15, 16, 17, 18, 19)
		FIVE_CASES(20, 21, 22, 23, 24)
		FIVE_CASES(25, 26, 27, 28, 29)
		CASE(30)
	case 31:
		__asm__ volatile("mrs %0, pmccntr_el0" : "=r"(value));
		break;
	default: /* Armv9.4's instruction counter, which older assemblers have no name for */
		__asm__ volatile("mrs %0, s3_3_c9_c4_0" : "=r"(value));
	}
	return value;
}

static uint64_t read_timer(void)
{
	uint64_t value;

	__asm__ volatile("mrs %0, cntvct_el0" : "=r"(value));
	return value;
}

#else

#define HAS_REGISTERS false

static uint64_t read_register(uint32_t number)
{
	(void)number;
	return 0;
}

static uint64_t read_timer(void)
{
	return 0;
}

#endif

void registers_request(struct perf_event_attr *attr)
{
	long allowed;

	if (HAS_REGISTERS && !attr->config1 &&
	    file_read_long(&allowed, "%s/proc/sys/kernel/perf_user_access", kernel_root()) &&
	    allowed)
		attr->config1 = ARM_USER_ACCESS;
}

struct registers *registers_map(const int *fds, size_t count)
{
	struct registers *registers = mmap(NULL, sizeof(*registers), PROT_READ | PROT_WRITE,
					   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (registers == MAP_FAILED)
		return NULL;
	bool usable = HAS_REGISTERS && !madvise(registers, sizeof(*registers), MADV_WIPEONFORK);

	registers->owner = pthread_self();
	for (size_t i = 0; usable && i < count; i++) {
		const struct perf_event_mmap_page *page = kernel_counter_map(fds[i]);

		if (page)
			registers->pages[registers->count++] = page;
		/* Without the clock the times would be stale, and any scaling wrong. */
		usable = page && page->cap_user_rdpmc && page->cap_user_time;
	}
	if (usable)
		return registers;
	registers_unmap(registers);
	return NULL;
}

void registers_unmap(struct registers *registers)
{
	if (!registers)
		return;
	for (size_t i = 0; i < registers->count; i++)
		kernel_counter_unmap(registers->pages[i]);
	munmap(registers, sizeof(*registers));
}

/* Nanoseconds since the kernel wrote the page's times, as linux/perf_event.h defines them. */
static uint64_t time_since_update(const volatile struct perf_event_mmap_page *page)
{
	uint64_t ticks = read_timer();
	unsigned shift = page->time_shift;
	uint64_t factor = page->time_mult;

	if (page->cap_user_time_short)
		ticks = page->time_cycles + ((ticks - page->time_cycles) & page->time_mask);
	uint64_t low_ticks = ticks & ((UINT64_C(1) << shift) - 1);

	return page->time_offset + (ticks >> shift) * factor + (low_ticks * factor >> shift);
}

static bool read_member(const volatile struct perf_event_mmap_page *page, size_t member,
			struct kernel_reply *reply)
{
	uint32_t version;

	/* An interrupt or a context switch may rewrite the page, and then the read is retried. */
	do {
		version = page->lock;
		__atomic_signal_fence(__ATOMIC_SEQ_CST);
		uint32_t index = page->index;

		if (!index || !page->cap_user_rdpmc || !page->cap_user_time)
			return false;
		unsigned spare_bits = (64U - page->pmc_width) % 64;
		int64_t in_register =
			(int64_t)(read_register(index - 1) << spare_bits) >> spare_bits;

		reply->values[member] = (uint64_t)page->offset + (uint64_t)in_register;
		if (!member) {
			uint64_t passed = time_since_update(page);

			reply->enabled = page->time_enabled + passed;
			reply->running = page->time_running + passed;
		}
		__atomic_signal_fence(__ATOMIC_SEQ_CST);
	} while (page->lock != version);
	return true;
}

bool registers_read(const struct registers *registers, struct kernel_reply *reply)
{
	if (!registers->count || !pthread_equal(registers->owner, pthread_self()))
		return false;
	reply->count = registers->count;
	for (size_t i = 0; i < registers->count; i++)
		if (!read_member(registers->pages[i], i, reply))
			return false;
	return true;
}
