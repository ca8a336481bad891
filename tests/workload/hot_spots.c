/*
 * Work in known functions, for profiles. Each argument is a step:
 *
 *   split=S    S seconds of CPU time: 70% in `seventy` and 30% in `thirty`, called by `split`
 *              with S = inf, it calls `seventy` once and stays in it
 *   other=S    the same time in `other`        faults=N   N page faults in `touch_pages`
 *   clock=S    reading the vDSO's clock        calls=S    system calls
 *   plugin=S:LIBRARY   in its `plugin_spin`    jit=S:NAME   in generated code, listed in a map file
 *   say        print the thread's id           wait       read a line
 *   brief=N    N threads, one after another, each for 150 microseconds in `seventy`
 *   cpu=N      move to that CPU
 *   thread=STEP  fork=STEP  join               leave      end this thread only
 */
#include <dlfcn.h>
#include <limits.h>
#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define TURNS 200000UL
#define MAX_THREADS 512
/* Asking for the frame makes even a leaf keep one, so that its caller can be found. */
#define KEEP_FRAME() __asm__ volatile("" : : "r"(__builtin_frame_address(0)))
#define APART __attribute__((noinline, aligned(64)))
#define SPIN(name, mark)                                  \
	void name(unsigned long turns);                   \
	APART void name(unsigned long turns)              \
	{                                                 \
		KEEP_FRAME();                             \
		while (turns--)                           \
			__asm__ volatile("/*" mark "*/"); \
	}

/* The marks differ so that the compiler does not fold the functions into one. */
SPIN(seventy, "a")
SPIN(thirty, "b")
SPIN(other, "c")

void split(double seconds);
void touch_pages(volatile char *memory, size_t pages, size_t page_size);

static pthread_t threads[MAX_THREADS];
static int thread_count;

static void run_step(const char *step);

static double cpu_time(void)
{
	struct timespec time;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/*
 * By the clock and not by turns, since a turn takes longer when a sibling CPU is busy. The calls
 * vary in length, or their rhythm could fall into step with the samples.
 */
APART void split(double seconds)
{
	double in_seventy = 0, in_thirty = 0, now = cpu_time();
	uint32_t random = 1;

	KEEP_FRAME();
	while (in_seventy + in_thirty < seconds) {
		double before = now,
		       *spent = 3 * in_seventy <= 7 * in_thirty ? &in_seventy : &in_thirty;

		random = random * 1664525 + 1013904223;
		(spent == &in_seventy ? seventy : thirty)(
			isinf(seconds) ? ULONG_MAX : 5 * TURNS + (random >> 8) % (10 * TURNS));
		now = cpu_time();
		*spent += now - before;
	}
}

static void repeat(void (*work)(unsigned long), double seconds)
{
	for (double end = cpu_time() + seconds; cpu_time() < end;)
		work(TURNS);
}

APART void touch_pages(volatile char *memory, size_t pages, size_t page_size)
{
	KEEP_FRAME();
	for (size_t i = 0; i < pages; i++)
		memory[i * page_size] = 1;
}

static void fault(size_t pages)
{
	const size_t page_size = (size_t)getpagesize(), most = 1024;

	for (size_t some; (some = pages < most ? pages : most); pages -= some) {
		char *memory = mmap(NULL, some * page_size, PROT_READ | PROT_WRITE,
				    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		madvise(memory, some * page_size, MADV_NOHUGEPAGE);
		touch_pages(memory, some, page_size);
		munmap(memory, some * page_size);
	}
}

static void read_clock(unsigned long turns)
{
	struct timespec time;

	while (turns--)
		clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
}

static void call_kernel(unsigned long turns)
{
	for (turns /= 100; turns--;)
		syscall(SYS_getppid);
}

static void run_plugin(double seconds, const char *path)
{
	void *library = dlopen(path, RTLD_NOW);

	if (!library) {
		fprintf(stderr, "hot-spots: %s\n", dlerror());
		exit(1);
	}
	repeat(dlsym(library, "plugin_spin"), seconds);
	dlclose(library);
}

/* `other` refers to nothing outside itself, so a copy of it runs anywhere. */
static void run_generated(double seconds, const char *name)
{
	const size_t size = 64;
	char *code = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char path[64];

	memcpy(code, (const void *)other, size);
	__builtin___clear_cache(code, code + size);
	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	FILE *map = fopen(path, "a");

	if (!map || mprotect(code, size, PROT_READ | PROT_EXEC)) {
		perror("hot-spots: jit");
		exit(1);
	}
	fprintf(map, "%lx %zx %s\n", (unsigned long)code, size, name);
	fclose(map);
	repeat((void (*)(unsigned long))code, seconds);
}

static void *run_thread(void *step)
{
	run_step(step);
	return NULL;
}

/* Short turns, since the thread must end before a period of 250 microseconds does. */
static void *run_briefly(void *unused)
{
	for (double end = cpu_time() + 150e-6; cpu_time() < end;)
		seventy(TURNS / 8);
	return unused;
}

static void run_brief_threads(int count)
{
	for (pthread_t thread; count-- && !pthread_create(&thread, NULL, run_briefly, NULL);)
		pthread_join(thread, NULL);
}

static void move_to(size_t cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	sched_setaffinity(0, sizeof(set), &set);
}

static void join(void)
{
	while (thread_count)
		pthread_join(threads[--thread_count], NULL);
	while (wait(NULL) > 0)
		;
}

static int is(const char *step, const char *name)
{
	return strcspn(step, "=") == strlen(name) && !strncmp(step, name, strlen(name));
}

static void run_step(const char *step)
{
	const char *value = strchr(step, '=') ? strchr(step, '=') + 1 : "";
	char *rest;
	double number = strtod(value, &rest);

	if (is(step, "split")) {
		split(number);
	} else if (is(step, "other") || is(step, "clock") || is(step, "calls")) {
		repeat(is(step, "other")   ? other
		       : is(step, "clock") ? read_clock
					   : call_kernel,
		       number);
	} else if (is(step, "faults")) {
		fault((size_t)number);
	} else if (is(step, "plugin")) {
		run_plugin(number, rest + 1);
	} else if (is(step, "jit")) {
		run_generated(number, rest + 1);
	} else if (is(step, "brief")) {
		run_brief_threads((int)number);
	} else if (is(step, "cpu")) {
		move_to((size_t)number);
	} else if (is(step, "say")) {
		dprintf(STDOUT_FILENO, "%d\n", gettid());
	} else if (is(step, "wait")) {
		for (char c = 0; c != '\n' && read(STDIN_FILENO, &c, 1) == 1;)
			;
	} else if (is(step, "thread") && thread_count < MAX_THREADS) {
		pthread_create(&threads[thread_count++], NULL, run_thread, (void *)value);
	} else if (is(step, "fork")) {
		if (!fork()) {
			run_step(value);
			_exit(0);
		}
	} else if (is(step, "join")) {
		join();
	} else if (is(step, "leave")) {
		pthread_exit(NULL);
	} else {
		fprintf(stderr, "hot-spots: unknown step \"%s\"\n", step);
		exit(2);
	}
	KEEP_FRAME(); /* and so no call above becomes a jump */
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++)
		run_step(argv[i]);
	return 0;
}
