/*
 * lab-load NAME KIND PHASE [ROUNDS]: known work for the x86 lab, under that name and in that phase.
 * It goes on for ever if ROUNDS is left out.
 *
 *   spin      a round is a million instructions: three quarters in hot(), and the rest in warm()
 *   phases    a round is 800 of those, and warm() runs in phase 3
 *   hop       a round is half a million on the first CPU, and as many on the last
 *   pool      100 threads, each of which runs 250,000 about every 0.3 s
 *   brief     a round is a new process of 1.5 million, whose parent is named "parent"
 *   switches  two processes pass a byte, and at SIGUSR1 print PMU register accesses for each switch
 *   library   spins under libptop, and prints the counts
 */
#include <asm/prctl.h>
#include <cpuid.h>
#include <err.h>
#include <inttypes.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <ptop/ptop.h>

/* These two are the interface of x86-pmu.c. */
#define PHASE_BASE 0x70740000
#define ACCESSES_LEAF 0x4000f000

#define BURST 500000
#define POOL_THREADS 100

static const char *name;
static long phase, rounds;
static volatile sig_atomic_t told_to_measure;

/* QEMU counts a nop and emits no code for it, so a guest's busy second costs the host little. */
static inline __attribute__((always_inline)) void execute(long instructions)
{
	long left = instructions / 250;

	__asm__ volatile("1: .rept 248; nop; .endr; dec %0; jnz 1b" : "+r"(left) : : "cc");
}

static __attribute__((noinline)) void hot(long millions)
{
	execute(millions * 750000);
}

static __attribute__((noinline)) void warm(long millions)
{
	execute(millions * 250000);
}

static void enter_phase(long number)
{
	if (syscall(SYS_arch_prctl, ARCH_SET_GS, PHASE_BASE + number))
		err(1, "arch_prctl");
}

static void spin(void)
{
	for (long round = 0; round < rounds; round++) {
		hot(1);
		warm(1);
	}
}

static void phases(void)
{
	for (long round = 0; round < rounds; round++) {
		enter_phase(phase);
		hot(800);
		enter_phase(3);
		warm(800);
	}
}

static void hop(void)
{
	long last = sysconf(_SC_NPROCESSORS_CONF) - 1;

	for (long half = 0; half / 2 < rounds; half++) {
		cpu_set_t set;

		CPU_ZERO(&set);
		CPU_SET((size_t)(half % 2 * last), &set);
		if (sched_setaffinity(0, sizeof(set), &set))
			err(1, "sched_setaffinity");
		execute(BURST);
	}
}

static void *pool_thread(void *place)
{
	useconds_t number = *(useconds_t *)place;

	usleep(number * 3000);
	for (long round = 0; round < rounds; round++) {
		execute(BURST / 2);
		usleep(300000 + number * 37);
	}
	return NULL;
}

static void pool(void)
{
	pthread_t threads[POOL_THREADS];
	useconds_t numbers[POOL_THREADS];

	for (useconds_t i = 0; i < POOL_THREADS; i++) {
		numbers[i] = i;
		if (pthread_create(&threads[i], NULL, pool_thread, &numbers[i]))
			errx(1, "cannot start a thread");
	}
	for (int i = 0; i < POOL_THREADS; i++)
		pthread_join(threads[i], NULL);
}

static void brief(void)
{
	prctl(PR_SET_NAME, "parent");
	for (long round = 0; round < rounds; round++) {
		if (!fork()) {
			prctl(PR_SET_NAME, name);
			execute(3L * BURST);
			_exit(0);
		}
		wait(NULL);
		execute(BURST);
		usleep(20000);
	}
}

static unsigned int accesses(void)
{
	unsigned int count, b, c, d;

	__cpuid(ACCESSES_LEAF, count, b, c, d);
	return count;
}

static void start_measuring(int signal_number)
{
	told_to_measure = signal_number;
}

static void pass_byte(int to, int from)
{
	char byte = 0;

	if (write(to, &byte, 1) != 1 || read(from, &byte, 1) != 1)
		err(1, "pipe");
}

static void switches(void)
{
	int there[2], back[2];
	char byte;

	if (pipe(there) || pipe(back))
		err(1, "pipe");
	if (!fork()) {
		close(there[1]);
		while (read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1)
			;
		_exit(0);
	}
	/* Both stay active, so that a monitor finds them, but switches are slow to emulate. */
	signal(SIGUSR1, start_measuring);
	while (!told_to_measure) {
		pass_byte(there[1], back[0]);
		execute(BURST);
	}
	unsigned int before = accesses();

	for (long round = 0; round < rounds; round++)
		pass_byte(there[1], back[0]);
	printf("%.1f\n", (accesses() - before) / (2.0 * (double)rounds));
}

static void library(void)
{
	static const char *const events[] = { "cycles,instructions", "branches,branch-misses",
					      "cache-references,cache-misses" };
	struct ptop_group *groups[3];
	struct ptop_count counts[2];

	for (int i = 0; i < 3; i++)
		if (ptop_open(&groups[i], events[i], NULL) < 0 || ptop_enable(groups[i]) < 0)
			errx(1, "%s", ptop_error());
	if (!strcmp(name, "hopper"))
		hop();
	else
		spin();
	for (int i = 0; i < 3; i++) {
		if (ptop_read(groups[i], counts, 2) < 0)
			errx(1, "%s", ptop_error());
		if (counts[0].status > PTOP_SCALED || counts[1].status > PTOP_SCALED)
			errx(1, "%s have statuses %d, %d", events[i], counts[0].status,
			     counts[1].status);
		printf("%s %" PRIu64 ",%" PRIu64 "\n", events[i], counts[0].value, counts[1].value);
		ptop_close(groups[i]);
	}
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} kinds[] = {
		{ "spin", spin },       { "phases", phases }, { "hop", hop },
		{ "pool", pool },       { "brief", brief },   { "switches", switches },
		{ "library", library },
	};

	for (size_t i = 0; argc > 3 && i < sizeof(kinds) / sizeof(kinds[0]); i++) {
		if (strcmp(argv[2], kinds[i].name) != 0)
			continue;
		name = argv[1];
		phase = strtol(argv[3], NULL, 10);
		rounds = argc > 4 ? strtol(argv[4], NULL, 10) : INT64_MAX;
		enter_phase(phase);
		prctl(PR_SET_NAME, name);
		kinds[i].run();
		return 0;
	}
	errx(2, "usage: lab-load NAME KIND PHASE [ROUNDS]");
}
