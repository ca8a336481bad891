/* A child process that does known work on request, and sleeps in between. */
#pragma once

#include <sys/types.h>

#include "counter/pmu.h"
#include "util/error.h"

#define WORKER_FAULTS 1000

struct work_order {
	int cpus[MAX_CORE_PMUS]; /* with more than one, it hops between them */
	size_t cpu_count;
	uint64_t cpu_ns; /* on a busy machine it stops sooner, after twice as much real time */
	bool faults;
};

struct work_done {
	uint64_t loops[MAX_CORE_PMUS]; /* of work_steady, on each of the order's CPUs */
	uint64_t faults;
	uint64_t cpu_ns;
};

struct worker {
	pid_t pid;
	int socket;
	/*
	 * Sleeps until the descriptor is readable, the deadline comes or a signal arrives. False if
	 * the user wants ptop to end.
	 */
	bool (*wait)(int fd, uint64_t deadline);
	bool interrupted;
};

/* The caller sets `wait` first. */
bool worker_start(struct worker *worker, struct error *error);
void worker_stop(struct worker *worker);

/* Waits once, and gives whether the descriptor is readable. */
bool worker_wait(struct worker *worker, int fd, uint64_t deadline);

struct collector;

/* Has the work done, and meanwhile serves the collector, which may be NULL. */
bool worker_run(struct worker *worker, const struct work_order *order, struct collector *collector,
		struct work_done *done, struct error *error);

/* Like fork, but the child has a process group of its own and cannot outlive ptop. */
pid_t fork_dependent(void);

/* Ends and reaps a child of fork_dependent. */
void kill_dependent(pid_t pid);
