/*
 * Makes calls of the counter seam fail, through the linker's --wrap. PTOP_FAULT="FIRST LAST ERRNO"
 * numbers the calls from 1. The first failure prints "fault:" and the call's name.
 */
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "counter/kernel.h"

static int fault(const char *name)
{
	static atomic_long calls;
	char *rest = getenv("PTOP_FAULT");
	long call = ++calls;

	if (!rest)
		return 0;
	long first = strtol(rest, &rest, 10), last = strtol(rest, &rest, 10);

	if (call == first)
		fprintf(stderr, "fault: %s\n", name);
	return call >= first && call <= last ? -(int)strtol(rest, NULL, 10) : 0;
}

#define WRAP(type, name, parameters, ...)                        \
	type real_##name parameters __asm__("__real_" #name);    \
	type wrap_##name parameters __asm__("__wrap_" #name);    \
	type wrap_##name parameters                              \
	{                                                        \
		int error = fault(#name);                        \
		return error ? error : real_##name(__VA_ARGS__); \
	}

WRAP(int, kernel_counter_open, (const struct perf_event_attr *attr, pid_t pid, int cpu, int leader),
     attr, pid, cpu, leader)
WRAP(int, kernel_counter_open_cgroup,
     (const struct perf_event_attr *attr, int directory, int cpu, int leader), attr, directory, cpu,
     leader)
WRAP(ssize_t, kernel_counter_read, (int fd, void *buffer, size_t size), fd, buffer, size)
WRAP(int, kernel_counter_enable, (int fd, bool enable), fd, enable)
WRAP(int, kernel_ring_map, (int fd, size_t size, struct perf_event_mmap_page **page), fd, size,
     page)
WRAP(int, kernel_ring_join, (int fd, int owner, uint64_t *id), fd, owner, id)
