/*
 * Samples threads, and gives their records in the order in which they happened.
 *
 * The kernel maps no ring for an inherited event unless it is bound to a CPU. So each thread has
 * an event on every CPU, and all the events of a CPU write to one ring. Failures are negative
 * errnos.
 */
#pragma once

#include <ptop/ptop.h>

#include "counter/member.h"
#include "counter/ring_record.h"

#define SAMPLER_FREQUENCY 4000

/* How the callers in user mode are found. */
enum call_graph {
	CALL_GRAPH_AUTO,  /* by unwinding tables, and by frame pointers where code has none */
	CALL_GRAPH_FP,    /* by frame pointers */
	CALL_GRAPH_DWARF, /* by unwinding tables */
};

struct sampler_request {
	char name[EVENT_NAME_SIZE];
	struct event event;
	uint32_t frequency; /* with neither, SAMPLER_FREQUENCY */
	uint64_t period;
	size_t ring_bytes; /* 0 for the usual */
	bool callers;
	enum call_graph call_graph;
	/* Each sample brings the user's registers and at most so much of the stack, to unwind. */
	uint32_t stack_bytes;
	bool inherit;
	bool enable_on_exec;
	bool tracks;   /* also record mappings, names, forks and exits */
	bool switches; /* also record context switches; all times are then CLOCK_MONOTONIC's */
	bool ipc;      /* also read cycles and instructions, where that can be done */
};

struct sampler;

/* Makes the rings. Nothing is sampled until a thread is attached. */
int sampler_open(struct sampler **opened, const struct sampler_request *request,
		 struct error *error);
void sampler_close(struct sampler *sampler);

/* A thread that is not `sampled` is only tracked: it may map code for one that is. */
int sampler_attach(struct sampler *sampler, pid_t tid, bool sampled, struct error *error);

/*
 * Samples whatever runs on one CPU, or with ANY_CPU on all, in place of attached threads. Unless
 * `cgroup_fd` is -1, only that cgroup is sampled. All tasks are tracked. `name` is for the error.
 */
int sampler_attach_cpus(struct sampler *sampler, int cpu, int cgroup_fd, const char *name,
			struct error *error);

/*
 * Samples whole CPUs from now on. A thread's event starts with a full period, so it misses threads
 * that end sooner; a CPU's event does not. The caller must drop the samples of other tasks. The
 * threads' own events stay, to measure IPC. False, with nothing changed, if it is not allowed.
 */
bool sampler_add_cpus(struct sampler *sampler);

/*
 * This descriptor becomes readable each time a ring fills by a quarter. Poll with a timeout to get
 * the rest.
 */
int sampler_fd(const struct sampler *sampler);

/*
 * Gives the next record, which is valid until the next call. It returns false once it has given the
 * records that were waiting at the first call, so a loop over it always ends.
 */
bool sampler_next(struct sampler *sampler, struct ring_record *record);

/*
 * Shows the samples that wait in the rings, in no order, and leaves them there. It stops when the
 * visitor returns false. The record that sampler_next gave last stays valid.
 */
void sampler_preview(const struct sampler *sampler,
		     bool (*visit)(const struct ring_record *sample, void *context), void *context);

/* `count`, unless it is NULL, gets the number of events that the attached threads have had. */
struct ptop_sampler_totals sampler_totals(const struct sampler *sampler, uint64_t *count);

const struct perf_event_attr *sampler_attr(const struct sampler *sampler);
size_t sampler_ring_count(const struct sampler *sampler);

/* The id of the first sampled event that writes to a ring; 0 if there is none. */
uint64_t sampler_ring_id(const struct sampler *sampler, size_t ring);
