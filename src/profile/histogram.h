/*
 * Counts samples by their stack of locations. It needs no symbols, so it keeps up with the rings.
 */
#pragma once

#include "profile/trace.h"

struct stack {
	uint64_t samples;
	uint64_t events; /* that the samples stand for */
	uint64_t readings, cycles, instructions;
	size_t depth;
	UT_hash_handle hh;
	/* The members from here on are the key, and have no padding. */
	struct object *process; /* a label with its name; NULL unless `by_process` */
	pid_t pid;
	enum stack_end end;
	struct location locations[]; /* innermost first */
};

struct stack_histogram {
	size_t depth;      /* the most locations that are kept of a stack; up to DEEPEST_STACK */
	bool by_process;   /* the stacks of different processes are kept apart */
	size_t most_bytes; /* 0 for the usual. Past it, rare stacks are merged. */
	bool of_waits;
	struct stack *stacks;
	size_t bytes;
	bool merged;
	unsigned short random[3];
};

/* Takes any record. */
void stack_histogram_add(struct stack_histogram *histogram, struct spaces *spaces,
			 const struct ring_record *record);
void stack_histogram_clear(struct stack_histogram *histogram);

/*
 * The two steps of adding a sample, for one whose weight is known only later. The first gives a
 * stack with no weight, which belongs to no histogram, and which the caller frees.
 */
struct stack *stack_of_sample(const struct stack_histogram *histogram, struct spaces *spaces,
			      const struct ring_record *sample);
void stack_histogram_add_stack(struct stack_histogram *histogram, const struct stack *stack);
