/*
 * Threads that wait in known ways, and time their own waits. Each argument starts one thread:
 *
 *   spin     computes               starved   computes, under SCHED_IDLE
 *   timer    computes and naps      pipe      computes, and reads a pipe that a child fills
 *   fsync    writes and syncs a file in the working directory
 *   mutex    computes while it holds a mutex that all such threads share
 *   mixed    naps while it holds another such mutex
 *   stuck    waits for a mutex that is never released
 *   pool     waits on a condition variable that is never signalled
 *   mapper   maps memory, which takes a kernel lock that all such threads share
 *
 * For each line of input it prints one line of JSON, with every thread's seconds so far.
 */
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#define MAX_THREADS 16
#define MS INT64_C(1000000)

enum part {
	IO,
	LOCK,
	SLEEP,
	PARTS
};

struct waiter {
	const char *kind;
	atomic_int tid;
	int schedstat;
	_Atomic int64_t blocked[PARTS];
};

static pthread_mutex_t shared[2] = { PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER };
static pthread_mutex_t kept = PTHREAD_MUTEX_INITIALIZER;
static int fed[2];

static int64_t read_clock(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * 1000 * MS + time.tv_nsec;
}

static void read_schedstat(const struct waiter *self, int64_t *cpu, int64_t *delay)
{
	char text[96] = "", *end;

	if (pread(self->schedstat, text, sizeof(text) - 1, 0) <= 0)
		abort();
	*cpu = strtoll(text, &end, 10);
	*delay = strtoll(end, NULL, 10);
}

/* A clock that runs only while the thread is neither running nor ready. */
static int64_t blocked_clock(const struct waiter *self)
{
	int64_t cpu, before, after, time;

	do {
		read_schedstat(self, &cpu, &before);
		time = read_clock(CLOCK_MONOTONIC) - read_clock(CLOCK_THREAD_CPUTIME_ID);
		read_schedstat(self, &cpu, &after);
	} while (before != after);
	return time - after;
}

#define TIMED(self, part, call)                                       \
	do {                                                          \
		int64_t start = blocked_clock(self);                  \
		if ((call) < 0)                                       \
			abort();                                      \
		(self)->blocked[part] += blocked_clock(self) - start; \
	} while (0)

static void compute(int64_t time)
{
	for (int64_t end = read_clock(CLOCK_MONOTONIC) + time; read_clock(CLOCK_MONOTONIC) < end;)
		;
}

static int nap(int64_t time)
{
	return nanosleep(&(struct timespec){ .tv_nsec = time }, NULL);
}

static void sync_for_ever(struct waiter *self)
{
	/* The kernel's own clocks blur each wait's ends by microseconds, so the waits must be long.
	 */
	static char block[4 << 20];
	int file = open(".", O_TMPFILE | O_WRONLY, 0600);

	for (;;)
		TIMED(self, IO, pwrite(file, block, sizeof(block), 0) < 0 ? -1 : fsync(file));
}

/* The mutex is not fair, so a thread stands back for a moment before it asks again. */
static void take_turn(struct waiter *self, int naps)
{
	TIMED(self, LOCK, -pthread_mutex_lock(&shared[naps]));
	if (naps)
		TIMED(self, SLEEP, nap(10 * MS));
	else
		compute(10 * MS);
	pthread_mutex_unlock(&shared[naps]);
	TIMED(self, SLEEP, nap(naps ? 5 * MS : MS / 5));
}

static int map_memory(void)
{
	size_t size = 16 << 20;
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

	return memory == MAP_FAILED ? -1 : munmap(memory, size);
}

static void wait_for_work(void)
{
	pthread_mutex_t own = PTHREAD_MUTEX_INITIALIZER;
	static pthread_cond_t work = PTHREAD_COND_INITIALIZER;

	pthread_mutex_lock(&own);
	for (;;)
		pthread_cond_wait(&work, &own);
}

static void step(struct waiter *self)
{
	const char *kind = self->kind;
	char byte;

	if (!strcmp(kind, "fsync"))
		sync_for_ever(self);
	else if (!strcmp(kind, "mutex") || !strcmp(kind, "mixed"))
		take_turn(self, !strcmp(kind, "mixed"));
	else if (!strcmp(kind, "stuck"))
		pthread_mutex_lock(&kept);
	else if (!strcmp(kind, "pool"))
		wait_for_work();
	else if (!strcmp(kind, "mapper"))
		TIMED(self, LOCK, map_memory());
	else
		compute(2 * MS);
	if (!strcmp(kind, "timer"))
		TIMED(self, SLEEP, nap(6 * MS));
	else if (!strcmp(kind, "pipe"))
		TIMED(self, SLEEP, read(fed[0], &byte, 1));
}

static void *run(void *argument)
{
	struct waiter *self = argument;

	prctl(PR_SET_NAME, self->kind);
	self->schedstat = open("/proc/thread-self/schedstat", O_RDONLY);
	self->tid = gettid();
	if (!strcmp(self->kind, "starved"))
		sched_setscheduler(0, SCHED_IDLE, &(struct sched_param){ 0 });
	for (;;)
		step(self);
	return NULL;
}

static void start_feeder(void)
{
	if (pipe(fed))
		abort();
	if (fork())
		return;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	close(fed[0]);
	while (!nap(10 * MS) && write(fed[1], "x", 1) == 1)
		;
	_exit(0);
}

static void report(struct waiter *waiters, int count)
{
	for (int i = 0; i < count; i++) {
		struct waiter *each = &waiters[i];
		int64_t cpu, delay;

		read_schedstat(each, &cpu, &delay);
		printf("%s\"%d\":{\"time\":%f,\"cpu\":%f,\"run_wait\":%f,\"io_wait\":%f,"
		       "\"lock_wait\":%f,\"sleep\":%f}",
		       i ? "," : "{", each->tid, (double)read_clock(CLOCK_MONOTONIC) / 1e9,
		       (double)cpu / 1e9, (double)delay / 1e9, (double)each->blocked[IO] / 1e9,
		       (double)each->blocked[LOCK] / 1e9, (double)each->blocked[SLEEP] / 1e9);
	}
	puts("}");
	fflush(stdout);
}

int main(int argc, char **argv)
{
	static struct waiter waiters[MAX_THREADS];
	int count = argc - 1;
	pthread_t thread;

	if (count < 1 || count > MAX_THREADS)
		return 2;
	if (!strcmp(argv[1], "pipe"))
		start_feeder();
	pthread_mutex_lock(&kept);
	for (int i = 0; i < count; i++) {
		waiters[i].kind = argv[i + 1];
		if (pthread_create(&thread, NULL, run, &waiters[i]))
			abort();
		while (!waiters[i].tid)
			nap(MS);
	}
	for (int byte; (byte = getchar()) != EOF;)
		if (byte == '\n')
			report(waiters, count);
	return 0;
}
