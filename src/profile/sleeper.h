/* The wait that a thread was in before it was sampled, from /proc. */
#pragma once

#include "profile/maps.h"

/*
 * Gives the records that the kernel would have written if the thread had gone to sleep at `time`.
 * Only the stack pointer and the address are known of its registers, and none of its kernel frames.
 * Returns false, and gives the switch without a sample, if this user may not read them.
 */
bool sleeper_describe(pid_t pid, pid_t tid, uint64_t time, const struct perf_event_attr *attr,
		      ring_record_visitor *visit, void *context);

/* Whether the x86-64 instruction before that address in the thread's memory calls the function. */
bool sleeper_calls(pid_t tid, uint64_t return_address, uint64_t function);
