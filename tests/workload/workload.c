/*
 * Known work, for tests, benchmarks and screenshots. Each argument is a step:
 *
 *   spin=S chase=S branches=S storm=S   S seconds of a tight loop, a pointer chase,
 *                                       unpredictable branches, or page faults
 *   loop=N      exactly 2N instructions      faults=N    N page faults
 *   naps=N      N voluntary switches         sleep=S     pause
 *   wake=HZ     wake that often, for ever    pin=CPU     name=TEXT
 *   pace=HZ     take page faults at that rate, for ever
 *   say         print the thread's id        wait        read a line
 *   thread=STEPS  fork=STEPS  join           STEPS are joined with '+'
 *   repeat=N:STEP                            exec PROGRAM...     exit=STATUS
 *   thread-exec PROGRAM...   say, wait and exec in another thread
 *   leave       end this thread only         unloaded=ID   fail unless that BPF program goes
 *   retitle     change this word of its own command line to "Retitle"
 */
#include <linux/bpf.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define MAX_THREADS 8192
#define THREAD_STACK (256 << 10)
#define CHASE_SLOTS (1U << 23)

static pthread_t threads[MAX_THREADS];
static int thread_count;
static char **rest_of_arguments;
static volatile uint64_t sink;

static void run_step(const char *step);

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void nap(double seconds)
{
	struct timespec time = { (time_t)seconds,
				 (long)((seconds - (double)(time_t)seconds) * 1e9) };

	nanosleep(&time, NULL);
}

static uint64_t next_random(uint64_t *state)
{
	*state = *state * 6364136223846793005U + 1442695040888963407U;
	return *state >> 33;
}

static void loop(double amount)
{
	uint64_t left = (uint64_t)amount;

#if defined(__aarch64__)
	__asm__ volatile("1: subs %0, %0, 1; b.ne 1b" : "+r"(left) : : "cc");
#elif defined(__x86_64__)
	__asm__ volatile("1: dec %0; jnz 1b" : "+r"(left) : : "cc");
#else
	while (left--)
		sink = left;
#endif
}

static void spin(double seconds)
{
	for (double end = now() + seconds; now() < end;)
		loop(100000);
}

static void faults(double amount)
{
	size_t page = (size_t)getpagesize();
	size_t size = (size_t)amount * page;
	volatile char *memory =
		mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		abort();
	madvise((void *)memory, size, MADV_NOHUGEPAGE);
	for (size_t at = 0; at < size; at += page)
		memory[at] = 1;
	munmap((void *)memory, size);
}

static void storm(double seconds)
{
	for (double end = now() + seconds; now() < end;)
		faults(2000);
}

static void chase(double seconds)
{
	uint32_t *next = malloc(CHASE_SLOTS * sizeof(*next));
	uint32_t at = 0;

	if (!next)
		abort();
	/* A full-period generator: one cycle through every slot, in an order no prefetcher follows.
	 */
	for (uint32_t i = 0; i < CHASE_SLOTS; i++)
		next[i] = (i * 1664525U + 1013904223U) % CHASE_SLOTS;
	for (double end = now() + seconds; now() < end; sink = at)
		for (int i = 0; i < 10000; i++)
			at = next[at];
	free(next);
}

static void branches(double seconds)
{
	uint64_t state = 1;

	for (double end = now() + seconds; now() < end;)
		for (int i = 0; i < 100000; i++)
			if (next_random(&state) & 1)
				sink++;
}

static void naps(double amount)
{
	for (int i = 0; i < (int)amount; i++)
		nap(0.0005);
}

static void pace(double rate)
{
	double start = now();

	for (long done = 0;; nap(0.01)) {
		long due = (long)((now() - start) * rate);

		if (due > done)
			faults((double)(due - done));
		done = due;
	}
}

static void wake(double rate)
{
	for (;;)
		nap(1 / rate);
}

static void pin(double cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET((size_t)cpu, &set);
	sched_setaffinity(0, sizeof(set), &set);
}

/* The kernel frees a BPF program a moment after its last descriptor closes. */
static void await_unloading(double id)
{
	union bpf_attr attr = { .prog_id = (uint32_t)id };

	for (double end = now() + 10; now() < end; nap(0.01)) {
		long fd = syscall(SYS_bpf, BPF_PROG_GET_FD_BY_ID, &attr, sizeof(attr));

		if (fd < 0)
			return;
		close((int)fd);
	}
	_exit(1);
}

static void *run_steps(void *steps)
{
	char *copy = strdup(steps);

	for (char *rest = copy; rest;)
		run_step(strsep(&rest, "+"));
	free(copy);
	return NULL;
}

static void start_thread(const char *steps)
{
	pthread_attr_t attributes;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, THREAD_STACK);
	if (thread_count == MAX_THREADS ||
	    pthread_create(&threads[thread_count++], &attributes, run_steps, strdup(steps)))
		abort();
}

static void start_process(const char *steps)
{
	if (fork())
		return;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	thread_count = 0;
	run_steps((void *)steps);
	_exit(0);
}

static void join(void)
{
	while (thread_count)
		pthread_join(threads[--thread_count], NULL);
	while (wait(NULL) > 0)
		;
}

static void repeat(const char *spec)
{
	char *step;

	for (long left = strtol(spec, &step, 10); left > 0; left--)
		if (!strncmp(step + 1, "thread=", 7) || !strncmp(step + 1, "fork=", 5))
			run_step(step + 1);
		else
			run_steps(step + 1);
}

static void wait_for_line(void)
{
	char byte;

	while (read(STDIN_FILENO, &byte, 1) == 1 && byte != '\n')
		;
}

static void exec_from_thread(void)
{
	start_thread("say+wait+exec");
	pause();
}

static int run_bare_step(const char *step)
{
	if (!strcmp(step, "say"))
		dprintf(STDOUT_FILENO, "%d\n", gettid());
	else if (!strcmp(step, "wait"))
		wait_for_line();
	else if (!strcmp(step, "join"))
		join();
	else if (!strcmp(step, "pause"))
		pause();
	else if (!strcmp(step, "retitle"))
		rest_of_arguments[-1][0] = 'R';
	else if (!strcmp(step, "leave"))
		pthread_exit(NULL);
	else if (!strcmp(step, "exec"))
		return execvp(rest_of_arguments[0], rest_of_arguments);
	else if (!strcmp(step, "thread-exec"))
		exec_from_thread();
	else
		return -1;
	return 0;
}

static void run_step(const char *step)
{
	static const struct {
		const char *prefix;
		void (*run)(double amount);
	} amounts[] = {
		{ "spin=", spin },   { "chase=", chase },   { "branches=", branches },
		{ "storm=", storm }, { "faults=", faults }, { "loop=", loop },
		{ "naps=", naps },   { "sleep=", nap },     { "wake=", wake },
		{ "pace=", pace },   { "pin=", pin },       { "unloaded=", await_unloading },
	};
	size_t length = strcspn(step, "=") + 1;
	const char *value = step + length;

	for (size_t i = 0; i < sizeof(amounts) / sizeof(amounts[0]); i++) {
		if (!strncmp(step, amounts[i].prefix, length)) {
			amounts[i].run(strtod(value, NULL));
			return;
		}
	}
	if (!strncmp(step, "name=", length)) {
		prctl(PR_SET_NAME, value);
	} else if (!strncmp(step, "thread=", length)) {
		start_thread(value);
	} else if (!strncmp(step, "fork=", length)) {
		start_process(value);
	} else if (!strncmp(step, "repeat=", length)) {
		repeat(value);
	} else if (!strncmp(step, "exit=", length)) {
		_exit((int)strtol(value, NULL, 10));
	} else if (run_bare_step(step)) {
		fprintf(stderr, "workload: cannot do \"%s\"\n", step);
		_exit(2);
	}
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		rest_of_arguments = argv + i + 1;
		run_step(argv[i]);
	}
	return 0;
}
