/* Times context switches, to learn what counters add to them. */
#pragma once

#include <stdint.h>

/*
 * The least time in which the calling thread is switched out for another on its CPU, and in again.
 * 0 if that cannot be measured. It takes under a millisecond on a quiet CPU.
 */
uint64_t probe_switch_time(void);
