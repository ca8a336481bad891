/*
 * Work under known callers, for the unwinder. Each argument is STEP=SECONDS of CPU time:
 *
 *   paths    in `spin`: 70% under `seventy` and 30% under `thirty`
 *   thread   the same, in a thread that starts at `in_thread`
 *   frames   under a realigned frame of variable size, and under the C library's qsort
 *   signal   reading the vDSO's clock, in a signal handler
 *   aside    the same, on an alternate signal stack
 *   calls    in system calls
 *   deep     under 64 frames of 1 KiB
 *   jit      under generated code that keeps a frame pointer
 *   bare     under generated code that destroys it
 */
#include <alloca.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define TURNS 1000000UL
#define DEEP_FRAMES 64
#define OWN_FRAME __attribute__((noinline, used))
#define KEEP(value) __asm__ volatile("" : : "r"(value) : "memory")

static double seconds;

static double cpu_time(void)
{
	struct timespec time;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static OWN_FRAME void spin(void)
{
	for (unsigned long turn = 0; turn < TURNS; turn++)
		KEEP(turn);
}

static OWN_FRAME void repeat(void (*work)(void))
{
	for (double end = cpu_time() + seconds; cpu_time() < end;)
		work();
}

static OWN_FRAME void keep_spinning(void)
{
	repeat(spin);
}

static OWN_FRAME void seventy(void)
{
	spin();
	KEEP(70);
}

static OWN_FRAME void thirty(void)
{
	spin();
	KEEP(30);
}

/* Each path has one stretch of time, so that the shares do not depend on when samples fall. */
static OWN_FRAME void paths(void)
{
	double start = cpu_time();

	while (cpu_time() < start + 0.7 * seconds)
		seventy();
	while (cpu_time() < start + seconds)
		thirty();
}

static OWN_FRAME void *in_thread(void *unused)
{
	paths();
	return unused;
}

static void thread(void)
{
	pthread_t id;

	if (pthread_create(&id, NULL, in_thread, NULL) || pthread_join(id, NULL))
		abort();
}

static OWN_FRAME int compare(const void *a, const void *b)
{
	keep_spinning();
	return memcmp(a, b, 1);
}

static OWN_FRAME void frames(void)
{
	_Alignas(128) char aligned[128];
	char *items = alloca(2 + (size_t)seconds);

	KEEP(aligned);
	items[0] = items[1] = 0;
	qsort(items, 2, 1, compare);
}

static OWN_FRAME void read_clock(void)
{
	struct timespec time;

	for (int i = 0; i < 10000; i++)
		clock_gettime(CLOCK_MONOTONIC, &time);
}

static OWN_FRAME void handler(int number)
{
	(void)number;
	repeat(read_clock);
}

static OWN_FRAME void interrupted(int flags)
{
	sigaction(SIGUSR1, &(struct sigaction){ .sa_handler = handler, .sa_flags = flags }, NULL);
	raise(SIGUSR1);
}

static void in_signal(void)
{
	interrupted(0);
}

static void aside(void)
{
	static char stack[1 << 17];

	sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) }, NULL);
	interrupted(SA_ONSTACK);
}

static OWN_FRAME void call_kernel(void)
{
	for (int i = 0; i < 1000; i++)
		syscall(SYS_getppid);
}

static OWN_FRAME void calls(void)
{
	repeat(call_kernel);
}

static OWN_FRAME void descend(int levels)
{
	char room[1024];

	KEEP(room);
	if (levels > 1)
		descend(levels - 1);
	else
		keep_spinning();
	KEEP(room);
}

static void deep(void)
{
	descend(DEEP_FRAMES);
}

/* Each piece of code calls its argument. */
#ifdef __aarch64__
/* stp x29, x30, [sp, -48]!; mov x29, sp or 1; blr x0; ldp x29, x30, [sp], 48; ret */
static const uint32_t framed[] = { 0xa9bd7bfd, 0x910003fd, 0xd63f0000, 0xa8c37bfd, 0xd65f03c0 };
static const uint32_t unframed[] = { 0xa9bd7bfd, 0xd280003d, 0xd63f0000, 0xa8c37bfd, 0xd65f03c0 };
#else
/* push rbp; mov rbp, rsp or 1; call rdi; pop rbp; ret */
static const uint8_t framed[] = { 0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0x5d, 0xc3 };
static const uint8_t unframed[] = { 0x55, 0xbd, 1, 0, 0, 0, 0xff, 0xd7, 0x5d, 0xc3 };
#endif

static OWN_FRAME void run_generated(const void *code, size_t size)
{
	char *page = mmap(NULL, size, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	void (*generated)(void (*)(void));

	if (page == MAP_FAILED)
		abort();
	memcpy(page, code, size);
	__builtin___clear_cache(page, page + size);
	memcpy(&generated, &page, sizeof(generated));
	/* Arm finds this frame from the generated one's pointer, so it must have its own. */
	KEEP(__builtin_frame_address(0));
	generated(keep_spinning);
}

static void jit(void)
{
	run_generated(framed, sizeof(framed));
}

static void bare(void)
{
	run_generated(unframed, sizeof(unframed));
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} steps[] = { { "paths=", paths },      { "thread=", thread }, { "frames=", frames },
		      { "signal=", in_signal }, { "aside=", aside },   { "calls=", calls },
		      { "deep=", deep },        { "jit=", jit },       { "bare=", bare } };
	const size_t count = sizeof(steps) / sizeof(*steps);

	for (int i = 1; i < argc; i++) {
		size_t step = 0;

		while (step < count &&
		       strncmp(argv[i], steps[step].name, strlen(steps[step].name)) != 0)
			step++;
		if (step == count) {
			fprintf(stderr, "stacks: there is no step %s\n", argv[i]);
			return 2;
		}
		seconds = strtod(argv[i] + strlen(steps[step].name), NULL);
		steps[step].run();
	}
	return 0;
}
