/*
 * libptop: count and sample CPU events from inside a program.
 *
 *	struct ptop_group *group;
 *	struct ptop_count count;
 *
 *	if (ptop_open(&group, "instructions", NULL) < 0)
 *		errx(1, "%s", ptop_error());
 *	ptop_enable(group);
 *	work();
 *	ptop_read(group, &count, 1);
 *
 * A function that fails gives a negative errno, and ptop_error() says why. The library never
 * prints or exits. Threads may use separate groups at once, and one group in turns.
 */
#ifndef PTOP_PTOP_H
#define PTOP_PTOP_H

#include <stddef.h>
#include <stdint.h>

#include <ptop/status.h>

#ifdef __cplusplus
extern "C" {
#endif

struct perf_event_attr;

/* Up to 64 events, counted together on one target. */
struct ptop_group;

enum ptop_target {
	PTOP_TARGET_THREAD, /* the thread `id`, wherever it runs; 0 is the caller */
	PTOP_TARGET_CPU,    /* whatever runs on the CPU `id` */
	PTOP_TARGET_CGROUP, /* whatever runs in `cgroup`, on the CPUs that are online now */
};

enum ptop_flag {
	/* Privilege levels. With neither: both where that is permitted, else user mode. */
	PTOP_USER = 1 << 0,
	PTOP_KERNEL = 1 << 1,
	PTOP_INHERIT = 1 << 2,        /* also the threads and processes that it starts later */
	PTOP_ENABLE_ON_EXEC = 1 << 3, /* start when the thread next calls exec */
	PTOP_PINNED = 1 << 4,         /* count all the time or not at all; never take turns */
	PTOP_CALLERS = 1 << 5,        /* for a sampler: follow frame pointers from each sample */
};

/* Zero it, then set `size`. Zeroes mean the calling thread alone. */
struct ptop_options {
	size_t size;    /* sizeof(struct ptop_options), so that later versions can add members */
	uint32_t flags; /* of enum ptop_flag */
	enum ptop_target target;
	int64_t id;
	const char *cgroup; /* a path from the root of the hierarchy, such as "system.slice" */
};

/* One event's total since its group was opened or reset. */
struct ptop_count {
	uint64_t value;      /* corrected for time without a counter; 0 if `status` has no number */
	uint64_t raw;        /* as counted */
	uint64_t enabled_ns; /* how long the target ran with the group enabled */
	uint64_t running_ns; /* the part of that in which the event had a counter */
	enum ptop_status status;
	uint32_t levels; /* PTOP_USER and PTOP_KERNEL, for those that are counted */
};

/*
 * Opens events, named as for `perf stat -e` and separated by commas, as one disabled group.
 * Gives the number of events. It fails if none can count; if only some cannot, their status says
 * so. `options` may be NULL. On failure *group is NULL.
 */
int ptop_open(struct ptop_group **group, const char *events, const struct ptop_options *options);

/* The same for an array of attributes, each with its `size` set. */
int ptop_open_attr(struct ptop_group **group, const struct perf_event_attr *attrs, size_t count,
		   const struct ptop_options *options);

int ptop_enable(struct ptop_group *group);
int ptop_disable(struct ptop_group *group);

/* Sets the counts and their times to zero. An enabled group goes on counting. */
int ptop_reset(struct ptop_group *group);

/* Fills a count for each event, in the order named, and gives their number. Allocates nothing. */
int ptop_read(struct ptop_group *group, struct ptop_count *counts, size_t capacity);

/* Accepts NULL. */
void ptop_close(struct ptop_group *group);

/* Notes where a thread is, each time that an event has happened so often. */
struct ptop_sampler;

/* Zero it, then set `size`. Zeroes mean the calling thread, 4,000 times a second. */
struct ptop_sampler_options {
	size_t size;        /* sizeof(struct ptop_sampler_options) */
	uint32_t flags;     /* of enum ptop_flag, except PTOP_PINNED */
	uint32_t frequency; /* samples in each second on a CPU, */
	uint64_t period;    /* or else events between samples */
	int64_t id;         /* the thread */
	size_t ring_bytes;  /* the most to keep for each CPU; 0 is 512 KiB */
};

/* This and the totals belong to the sampler, and last until the next call on it. */
struct ptop_sample {
	uint64_t time_ns; /* by the kernel's scheduling clock */
	uint64_t address;
	uint64_t period; /* the events that it stands for */
	int32_t pid, tid;
	uint32_t level; /* PTOP_USER or PTOP_KERNEL; 0 in a guest or a hypervisor */
	uint32_t caller_count;
	const uint64_t *callers; /* return addresses, innermost first */
};

/* What the samples since the open leave out, and the settings in force. */
struct ptop_sampler_totals {
	uint64_t lost;       /* samples for which the ring had no room */
	uint64_t throttles;  /* times that the kernel paused the sampling, to limit its cost */
	uint64_t enabled_ns; /* how long the target ran */
	uint64_t running_ns; /* the part of that in which the event had a counter */
	size_t ring_bytes;   /* less than was asked for if locked memory ran short */
	uint32_t frequency;  /* less than was asked for if the kernel's limit is; 0 with a period */
	uint32_t levels;     /* PTOP_USER and PTOP_KERNEL, for those that are sampled */
	uint32_t precision;  /* the event's number of p modifiers, or less if the CPU has less */
};

/* Starts sampling one event. `options` may be NULL. On failure *sampler is NULL. */
int ptop_sampler_open(struct ptop_sampler **sampler, const char *event,
		      const struct ptop_sampler_options *options);

/* For poll: readable once after each quarter of a ring. Wait with a timeout, then take all. */
int ptop_sampler_fd(const struct ptop_sampler *sampler);

/* Gives 1 and the oldest sample, or 0 if there are no more for now. It never waits. */
int ptop_sampler_next(struct ptop_sampler *sampler, const struct ptop_sample **sample);
int ptop_sampler_totals(struct ptop_sampler *sampler, const struct ptop_sampler_totals **totals);

/* Accepts NULL. */
void ptop_sampler_close(struct ptop_sampler *sampler);

/* A sentence on the calling thread's latest failure, valid until its next. */
const char *ptop_error(void);

#ifdef __cplusplus
}
#endif

#endif
