/* Known work for the calling thread: under a millisecond of a little of everything. */
#pragma once

#include <stdbool.h>

/* What one round does at the least. */
#define WORK_LOOPS 200000 /* each two instructions, one of them a branch */
#define WORK_LOADS 4096
#define WORK_FAULTS 64

/* Loops, mispredicts, faults, and misses the caches and the TLB. False if it had no memory. */
bool work_compute(void);

/* Sleeps once. */
void work_switch(void);

/* Moves to another CPU, if one is allowed, and restores the affinity. */
bool work_migrate(void);
