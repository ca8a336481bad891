/*
 * The records of a target: first what its processes were when sampling began, then what the kernel
 * reports. Counts in samples are changes since the thread's previous sample.
 */
#pragma once

#include <limits.h>

#include "counter/sampler.h"
#include "profile/maps.h"
#include "util/clock.h"

/* The files of a process that ends are opened at its first sample, so that must come soon. */
#define SAMPLE_SOURCE_DRAIN_PERIOD (100 * NS_PER_MS)

#define MOST_OTHER_PIDS 1023

enum sample_target {
	SAMPLE_TASKS, /* `pid` and `other_pids` with all that they start, or only `tid` */
	SAMPLE_USER,
	SAMPLE_CGROUP,
	SAMPLE_CPU,
	SAMPLE_MACHINE,
};

/* It refers to nothing outside itself. Only the fields that its target names are read. */
struct sample_source_request {
	struct sampler_request sampling;
	bool or_clock; /* sample cpu-clock if the event cannot be sampled */
	bool off_cpu;  /* sample waits, weighed by their nanoseconds, in place of the event */
	enum sample_target target;
	pid_t pid;
	pid_t tid; /* a thread of `pid`, or 0 */
	pid_t other_pids[MOST_OTHER_PIDS];
	size_t other_pid_count;
	bool descendants; /* also the processes' descendants that exist already */
	uid_t uid;
	int cpu;
	char cgroup[PATH_MAX]; /* a path from the hierarchy's root */
};

/* What the samples are of, and what they leave out. */
struct sample_source_facts {
	char event[EVENT_NAME_SIZE];
	struct error refusal; /* of the event that was asked for, if this is another; or empty */
	uint32_t asked_frequency;
	uint64_t period;
	size_t missed_threads;   /* for want of descriptors */
	size_t privileged_execs; /* processes that the kernel stopped sampling, as they gained
				    privilege */
	unsigned asked_precision;
	uint64_t sampled_events;   /* the sum of the samples' periods */
	uint64_t unsampled_events; /* of new threads, after their last sample or without any */
	bool by_cpu;               /* whole CPUs are sampled, so that no more are missed */
	size_t refused_processes;  /* of a target with many, which this user may not sample */
	uint64_t foreign_samples;  /* of tasks outside this PID namespace, which are left out */
	uint64_t descendants_ns; /* the CPU time of descendants that are left out, if it is much */
	bool off_cpu, is_clock, copies_stacks;
	size_t sleepers, unread_sleepers; /* threads asleep from before; those with no stack */
	struct ptop_sampler_totals totals;
};

/* Returns the share of events that short-lived threads left unsampled, or 0 if it is negligible. */
double sample_source_shortfall(const struct sample_source_facts *facts);

struct sample_source;

struct sample_source *sample_source_open(const struct sample_source_request *request,
					 struct error *error);
void sample_source_close(struct sample_source *source);
void sample_source_drain(struct sample_source *source, ring_record_visitor *visit, void *context);

/* When to drain next: soon at first, so that a short run's brief threads are noticed in time. */
uint64_t sample_source_next_drain(const struct sample_source *source);
struct sample_source_facts sample_source_facts(const struct sample_source *source);
const struct sampler *sample_source_sampler(const struct sample_source *source);

/* Whether all the processes, or the one thread, have ended. Other targets never end. */
bool sample_source_is_over(struct sample_source *source);
