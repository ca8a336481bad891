/*
 * Weighs the stack at which each thread leaves its CPU by the nanoseconds until it runs again. A
 * wait is one sample. The stack of a thread that was preempted ends in a frame that says so.
 */
#pragma once

#include "profile/histogram.h"

struct waiter;

struct waiters {
	struct waiter *by_tid;
};

/* Takes any record of a source that samples waits, in place of stack_histogram_add. */
void waiters_add(struct waiters *waiters, struct stack_histogram *histogram, struct spaces *spaces,
		 const struct ring_record *record);

/* Adds the time of the waits that go on, up to a moment whose records have all been taken. */
void waiters_add_time(struct waiters *waiters, struct stack_histogram *histogram, uint64_t until);

/* Adds a sample for each wait that goes on. A wait that ends adds its own. */
void waiters_add_unfinished(const struct waiters *waiters, struct stack_histogram *histogram);
void waiters_done(struct waiters *waiters);
