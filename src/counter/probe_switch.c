#include "counter/probe_switch.h"

#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdbool.h>
#include <sys/param.h>

#include "util/clock.h"

#define ROUND_TRIPS 24

struct exchange {
	sem_t there, back;
};

static void await(sem_t *semaphore)
{
	while (sem_wait(semaphore))
		continue; /* a signal interrupted it */
}

static void *answer(void *context)
{
	struct exchange *exchange = context;

	for (int i = 0; i < ROUND_TRIPS; i++) {
		await(&exchange->there);
		sem_post(&exchange->back);
	}
	return NULL;
}

static uint64_t time_round_trips(void)
{
	struct exchange exchange;
	uint64_t least = UINT64_MAX;
	pthread_t partner;

	sem_init(&exchange.there, 0, 0);
	sem_init(&exchange.back, 0, 0);
	bool started = !pthread_create(&partner, NULL, answer, &exchange);

	for (int i = 0; started && i < ROUND_TRIPS; i++) {
		uint64_t start = now_ns();

		sem_post(&exchange.there);
		await(&exchange.back);
		uint64_t elapsed = now_ns() - start;

		least = MIN(least, elapsed);
	}
	if (started)
		pthread_join(partner, NULL);
	sem_destroy(&exchange.there);
	sem_destroy(&exchange.back);
	return started ? least : 0;
}

uint64_t probe_switch_time(void)
{
	cpu_set_t allowed, here;
	int cpu = sched_getcpu();

	if (cpu < 0 || sched_getaffinity(0, sizeof(allowed), &allowed))
		return 0;
	CPU_ZERO(&here);
	CPU_SET((size_t)cpu, &here);
	/* The partner inherits this affinity, so each message forces a switch. */
	uint64_t time = sched_setaffinity(0, sizeof(here), &here) ? 0 : time_round_trips();

	sched_setaffinity(0, sizeof(allowed), &allowed);
	return time;
}
