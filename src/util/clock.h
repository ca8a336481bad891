/* Time, in nanoseconds. */
#pragma once

#include <stdint.h>
#include <sys/time.h>
#include <time.h>

#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_S UINT64_C(1000000000)
#define NEVER UINT64_MAX

static inline uint64_t timespec_to_ns(struct timespec time)
{
	return (uint64_t)time.tv_sec * NS_PER_S + (uint64_t)time.tv_nsec;
}

static inline uint64_t timeval_to_ns(struct timeval time)
{
	return (uint64_t)time.tv_sec * NS_PER_S + (uint64_t)time.tv_usec * 1000;
}

static inline struct timespec ns_to_timespec(uint64_t ns)
{
	return (struct timespec){ .tv_sec = (time_t)(ns / NS_PER_S),
				  .tv_nsec = (long)(ns % NS_PER_S) };
}

static inline double ns_to_seconds(uint64_t ns)
{
	return (double)ns / (double)NS_PER_S;
}

static inline uint64_t clock_ns(clockid_t clock)
{
	struct timespec time = { 0 };

	clock_gettime(clock, &time);
	return timespec_to_ns(time);
}

static inline uint64_t now_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}

/* Reads the clock to compare with counters' times: NTP adjusts the rate of neither. */
static inline uint64_t counter_clock_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC_RAW);
}

static inline void sleep_ns(uint64_t ns)
{
	struct timespec time = ns_to_timespec(ns);

	nanosleep(&time, NULL);
}

/* Returns a - b, or 0 where that would be negative. */
static inline uint64_t excess(uint64_t a, uint64_t b)
{
	return a > b ? a - b : 0;
}
