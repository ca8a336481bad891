/* Reads a thread's own counters from the CPU's registers (rdpmc), with no system call. */
#pragma once

#include "counter/group.h"

struct registers;

/* Arm grants access only to events that ask for it. */
void registers_request(struct perf_event_attr *attr);

/* For a plain group on the calling thread. NULL where the kernel does not allow such reads. */
struct registers *registers_map(const int *fds, size_t count);
void registers_unmap(struct registers *registers);

/* False if only the kernel can answer: the group is off the PMU, or this is another thread. */
bool registers_read(const struct registers *registers, struct kernel_reply *reply);
