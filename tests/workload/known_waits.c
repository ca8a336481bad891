/*
 * Waits in known functions, for profiles of off-CPU time.
 *
 *   known-waits ROUNDS   In each round the first thread waits on a timer, a mutex and a pipe, for
 *                        about 1, 2 and 3 parts. It then prints the seconds that it spent in each.
 *   known-waits          It prints its id, and sleeps in `wait_for_input` and `wait_forever`. After
 *                        a line of input, it prints its id again and moves to `wait_after_input`.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define PART_NS 10000000L
/* The statement after the call keeps that from becoming a jump. */
#define WAIT(name, call)                           \
	void name(void);                           \
	__attribute__((noinline)) void name(void)  \
	{                                          \
		if (call)                          \
			abort();                   \
		__asm__ volatile("/*" #name "*/"); \
	}

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t barrier;
static int ends[2];
static char byte;

static int sleep_parts(long parts)
{
	return nanosleep(&(struct timespec){ .tv_nsec = parts * PART_NS }, NULL);
}

WAIT(wait_on_timer, sleep_parts(1))
WAIT(wait_on_mutex, pthread_mutex_lock(&mutex))
WAIT(wait_on_pipe, read(ends[0], &byte, 1) != 1)
WAIT(wait_for_input, read(STDIN_FILENO, &byte, 1) < 0)
WAIT(wait_after_input, pause() == 0)
WAIT(wait_forever, pause() == 0)

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static double timed(void (*wait)(void))
{
	double began = now();

	wait();
	return now() - began;
}

static void *hold_up(void *unused)
{
	do {
		pthread_mutex_lock(&mutex);
		pthread_barrier_wait(&barrier);
		sleep_parts(3);
		pthread_mutex_unlock(&mutex);
		sleep_parts(3);
	} while (write(ends[1], "", 1) == 1 && pthread_barrier_wait(&barrier) <= 0);
	return unused;
}

static void *stay_asleep(void *unused)
{
	wait_forever();
	return unused;
}

int main(int argc, char **argv)
{
	double timer = 0, lock = 0, input = 0;
	pthread_t thread;

	if (pipe(ends) || pthread_barrier_init(&barrier, NULL, 2) ||
	    pthread_create(&thread, NULL, argc > 1 ? hold_up : stay_asleep, NULL))
		return EXIT_FAILURE;
	if (argc == 1) {
		dprintf(STDOUT_FILENO, "%d\n", getpid());
		wait_for_input();
		dprintf(STDOUT_FILENO, "%d\n", getpid());
		wait_after_input();
		return EXIT_SUCCESS;
	}
	for (long rounds = strtol(argv[1], NULL, 10); rounds > 0; rounds--) {
		pthread_barrier_wait(&barrier);
		timer += timed(wait_on_timer);
		lock += timed(wait_on_mutex);
		pthread_mutex_unlock(&mutex);
		input += timed(wait_on_pipe);
		pthread_barrier_wait(&barrier);
	}
	printf("%f %f %f\n", timer, lock, input);
	return EXIT_SUCCESS;
}
