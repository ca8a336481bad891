#include "counter/known_work.h"

#include <sched.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

#include "util/clock.h"

#define CACHE_LINE 64
#define COIN_TOSSES 10000
#define ODD_STRIDE 1031 /* lines; odd, so that it reaches them all, and wide for the prefetcher */

static volatile uint64_t sink;

static void loop(uint64_t left)
{
#if defined(__x86_64__)
	__asm__ volatile("1: dec %0; jnz 1b" : "+r"(left) : : "cc");
#elif defined(__aarch64__)
	__asm__ volatile("1: subs %0, %0, 1; b.ne 1b" : "+r"(left) : : "cc");
#else
	while (left--)
		sink = left;
#endif
}

static void mispredict(void)
{
	uint64_t state = now_ns() | 1;

	for (int i = 0; i < COIN_TOSSES; i++) {
		state = state * 6364136223846793005U + 1442695040888963407U;
		if (state >> 63)
			sink++;
	}
}

/* Flushing forces misses in every level, without a buffer larger than the last. */
static void evict(const volatile char *line)
{
#if defined(__x86_64__)
	__asm__ volatile("clflush (%0); mfence" : : "r"(line) : "memory");
#elif defined(__aarch64__)
	__asm__ volatile("dc civac, %0; dsb ish" : : "r"(line) : "memory");
#else
	(void)line;
#endif
}

static bool miss_memory(void)
{
	size_t page = (size_t)getpagesize();
	size_t size = WORK_FAULTS * page;
	volatile char *memory =
		mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (!size || memory == MAP_FAILED)
		return false;
	madvise((void *)memory, size, MADV_NOHUGEPAGE);
	for (size_t at = 0; at < size; at += page) {
		memory[at] = 0;
		evict(&memory[at]);
	}
	/* Each address depends on the load before it, so the core has to wait. */
	for (size_t i = 0, at = 0; i < WORK_LOADS; i++)
		at = (at + (size_t)memory[at] + (size_t)ODD_STRIDE * CACHE_LINE) % size;
	munmap((void *)memory, size);
	return true;
}

bool work_compute(void)
{
	loop(WORK_LOOPS);
	mispredict();
	return miss_memory();
}

void work_steady(uint64_t loops)
{
	/* The powers of this number have a top bit that no predictor can learn. */
	const uint64_t factor = 6364136223846793005U;
	uint64_t coin = now_ns() | 1, chain = coin;

#if defined(__x86_64__)
	__asm__ volatile(".p2align 6\n"
			 "1: imul %3, %1; test %1, %1; js 2f; jmp 3f\n"
			 "2: jmp 3f\n"
			 "3: .rept 16; imul %3, %2; .endr\n"
			 "dec %0; jnz 1b"
			 : "+&r"(loops), "+&r"(coin), "+&r"(chain)
			 : "r"(factor)
			 : "cc");
#elif defined(__aarch64__)
	__asm__ volatile(".p2align 6\n"
			 "1: mul %1, %1, %3; tst %1, %1; b.mi 2f; b 3f\n"
			 "2: b 3f\n"
			 "3: .rept 16\n mul %2, %2, %3\n .endr\n"
			 "subs %0, %0, 1; b.ne 1b"
			 : "+&r"(loops), "+&r"(coin), "+&r"(chain)
			 : "r"(factor)
			 : "cc");
#else
	while (loops--) {
		coin *= factor;
		if (coin >> 63)
			sink = chain;
		for (int i = 0; i < 16; i++)
			chain *= chain + factor;
	}
#endif
}

void work_switch(void)
{
	sleep_ns(NS_PER_MS / 5);
}

int work_move_to(const struct cpuset *cpus, const cpu_set_t *allowed)
{
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		cpu_set_t only;

		if (!cpuset_has(cpus, cpu) || !CPU_ISSET((size_t)cpu, allowed))
			continue;
		CPU_ZERO(&only);
		CPU_SET((size_t)cpu, &only);
		if (!sched_setaffinity(0, sizeof(only), &only))
			return cpu;
	}
	return -1;
}

bool work_migrate(void)
{
	cpu_set_t allowed, others;
	int cpu = sched_getcpu();

	if (cpu < 0 || sched_getaffinity(0, sizeof(allowed), &allowed))
		return false;
	others = allowed;
	CPU_CLR((size_t)cpu, &others);
	bool moved = CPU_COUNT(&others) && !sched_setaffinity(0, sizeof(others), &others);

	sched_setaffinity(0, sizeof(allowed), &allowed);
	return moved;
}
