/*
 * Notices counters that the kernel has stopped.
 *
 * When a task executes a set-user-id program, the kernel stops its counters and reports no error.
 * The only sign is CPU time that the counters did not see.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct stop_check {
	pid_t tid; /* 0 if its CPU time cannot be read */
	uid_t uid;
	uint64_t first_cpu_ns, cpu_ns;
};

void stop_check_start(struct stop_check *check, pid_t tid);

/* The thread's CPU time since the last call that stopped counters missed, or 0. */
uint64_t stop_check_thread(struct stop_check *check, uint64_t counted_ns);

/* The same for a whole command and its descendants, from their final CPU time. */
uint64_t stop_check_command(const struct stop_check *check, uint64_t cpu_ns, uint64_t counted_ns);
