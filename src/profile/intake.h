/*
 * The records of one process or thread: first what it was when sampling began, then what the kernel
 * reports. Counts in samples are changes since the thread's previous sample.
 */
#pragma once

#include "counter/sampler.h"
#include "profile/maps.h"
#include "util/clock.h"

/* The files of a process that ends are opened at its first sample, so that must come soon. */
#define INTAKE_DRAIN_PERIOD (100 * NS_PER_MS)

struct intake_request {
	struct sampler_request sampling;
	bool or_clock; /* sample cpu-clock if the event cannot be sampled */
	pid_t pid;
	pid_t tid; /* only this thread; 0 is all, and all that they start */
};

/* What the samples are of, and what they leave out. */
struct intake_facts {
	char event[EVENT_NAME_SIZE];
	struct error refusal; /* of the event that was asked for, if this is another; or empty */
	uint32_t asked_frequency;
	uint64_t period;
	size_t missed_threads; /* for want of descriptors */
	struct ptop_sampler_totals totals;
};

struct intake;

struct intake *intake_open(const struct intake_request *request, struct error *error);
void intake_close(struct intake *intake);
void intake_drain(struct intake *intake, ring_record_visitor *visit, void *context);
struct intake_facts intake_facts(const struct intake *intake);
const struct sampler *intake_sampler(const struct intake *intake);

/* Whether the process, or the one thread, has ended. */
bool intake_is_over(const struct intake *intake);
