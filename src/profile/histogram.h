/*
 * Counts samples by their stack of locations. It needs no symbols, so it keeps up with the rings.
 */
#pragma once

#include "profile/spaces.h"

struct stack {
	uint64_t samples;
	uint64_t events; /* that the samples stand for */
	uint64_t readings, cycles, instructions;
	size_t depth;
	UT_hash_handle hh;
	struct location locations[]; /* innermost first */
};

#define DEEPEST_STACK 256

struct stack_histogram {
	size_t depth;    /* the most locations that are kept of a stack; up to DEEPEST_STACK */
	bool by_process; /* each stack ends with its process's name */
	struct stack *stacks;
};

/* Takes any record. */
void stack_histogram_add(struct stack_histogram *histogram, struct spaces *spaces,
			 const struct ring_record *record);
void stack_histogram_clear(struct stack_histogram *histogram);
