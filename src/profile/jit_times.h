/*
 * A JIT may write its dump long after the code ran, so a sample's time must be kept with its
 * address. The time is reduced to the number of a short span, which goes in the address's top bits.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "util/vec.h"

struct time_span {
	uint64_t from, to;
};

/* A zeroed one has no spans yet. */
struct jit_times {
	VEC(struct time_span) spans;
	size_t current;
	uint64_t began;
};

/* `briefly` says that only the last seconds' samples are kept, so that spans may stay short. */
uint64_t jit_times_mark(struct jit_times *times, uint64_t address, uint64_t time, bool briefly);

/* Takes the mark off an address. One with no mark is taken to be from the end of time. */
struct time_span jit_times_unmark(const struct jit_times *times, uint64_t *address);
