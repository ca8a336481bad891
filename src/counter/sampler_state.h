/* What sampler.c sets up, and sampler_read.c reads. */
#pragma once

#include "counter/ring.h"
#include "counter/sampler.h"

/* One CPU's ring. An event on this process owns it, so it outlives any thread that is sampled. */
struct lane {
	int cpu, fd;
	const struct pmu *core; /* NULL unless the CPU is hybrid */
	struct ring ring;
	uint64_t first_id;
	bool by_cpu; /* the whole CPU's samples have taken the place of the threads' */
	uint64_t batch_end;
	bool has_next;
	struct perf_event_header next;
	uint64_t next_time;
};

/* One event on one CPU, for one thread or for all. */
struct tap {
	uint64_t id;
	int fd, instructions_fd;
	pid_t tid;
	enum role role;
};

struct sampler {
	struct sampler_forms forms;
	struct core_pmus cores;
	int epoll_fd;
	struct lane *lanes;
	size_t lane_count;
	struct tap *taps; /* in the order opened, which is that of their ids */
	size_t tap_count, tap_capacity;
	size_t lanes_in_batch; /* that have yet to reach its end */
	bool in_batch;
	uint64_t lost, throttles;
	bool has_samples, has_exact_samples;
	uint64_t words[RECORD_MAX_SIZE / sizeof(uint64_t)];
};
