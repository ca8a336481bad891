/*
 * How a thread's time divides among the core types of a hybrid CPU.
 *
 * For a group on one core type, the kernel reports time on the other types just as it reports time
 * spent waiting for a counter. Scaling has to tell the two apart. This takes no hardware counter.
 */
#pragma once

#include "counter/target.h"

struct residency;

struct core_shares {
	bool known;
	double of_type[MAX_CORE_PMUS]; /* they add up to 1 */
};

/* The most descriptors that one for a single thread takes. */
size_t residency_most_descriptors(const struct core_pmus *cores);

/* NULL unless the target is a thread on a hybrid CPU. The functions below accept NULL. */
struct residency *residency_open(const struct core_pmus *cores, struct group_target target);
void residency_close(struct residency *residency);
void residency_enable(struct residency *residency, bool enable);
size_t residency_descriptors(const struct residency *residency);

/* The shares since the last read. */
struct core_shares residency_read(struct residency *residency);
