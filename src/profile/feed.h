/*
 * The records of one process or thread: first what it was when sampling began, then what the kernel
 * reports. Counts in samples are changes since the thread's previous sample.
 */
#pragma once

#include "counter/sampler.h"
#include "profile/maps.h"
#include "util/clock.h"

/* The files of a process that ends are opened at its first sample, so that must come soon. */
#define FEED_DRAIN_PERIOD (100 * NS_PER_MS)

struct feed_request {
	struct sampler_request sampling;
	bool or_clock; /* sample cpu-clock if the event cannot be sampled */
	pid_t pid;
	pid_t tid; /* only this thread; 0 is all, and all that they start */
};

/* What the samples are of, and what they leave out. */
struct feed_facts {
	char event[EVENT_NAME_SIZE];
	bool fell_back;
	uint32_t asked_frequency;
	uint64_t period;
	size_t missed_threads; /* for want of descriptors */
	struct ptop_sampler_totals totals;
};

struct feed;

struct feed *feed_open(const struct feed_request *request, struct error *error);
void feed_close(struct feed *feed);
void feed_drain(struct feed *feed, record_visitor *visit, void *context);
struct feed_facts feed_facts(const struct feed *feed);
const struct sampler *feed_sampler(const struct feed *feed);

/* Whether the process, or the one thread, has ended. */
bool feed_is_over(const struct feed *feed);
