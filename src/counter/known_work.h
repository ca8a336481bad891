/* Workloads with known least counts, for the probes. Each takes under a millisecond. */
#pragma once

#include <sched.h>
#include <stdbool.h>
#include <stdint.h>

#include "util/cpuset.h"

/* What one round does at the least. */
#define WORK_LOOPS 200000 /* each two instructions, one of them a branch */
#define WORK_LOADS 4096
#define WORK_FAULTS 64

/* Loops, mispredicts, faults, and misses the caches and the TLB. False if it had no memory. */
bool work_compute(void);

/* The instructions in each loop of work_steady; 0 where the compiler chooses them. */
#if defined(__x86_64__) || defined(__aarch64__)
#define WORK_STEADY_INSTRUCTIONS 22
#else
#define WORK_STEADY_INSTRUCTIONS 0
#endif

/*
 * Loops that cost the same from run to run. Each has three branches, of which one is a coin toss,
 * and a chain of 16 multiplications. The chain sets the number of cycles, which therefore depends
 * little on the clock speed, on memory or on the core's other thread.
 */
void work_steady(uint64_t loops);

/* Sleeps once. */
void work_switch(void);

/* Moves to another CPU, if one is allowed, and restores the affinity. */
bool work_migrate(void);

/* Pins the thread to a CPU that is in both sets, and gives its number, or -1. */
int work_move_to(const struct cpuset *cpus, const cpu_set_t *allowed);
