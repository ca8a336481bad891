/* Writes records in perf's pipe format, which `perf report` and `perf script` can read. */
#pragma once

#include <stdio.h>

#include "counter/sampler.h"

struct perf_pipe {
	FILE *out;
	const struct sampler *sampler;
	uint64_t lost;
	uint64_t time;      /* of the latest record; records made from /proc use it */
	bool round_is_open; /* records have been written since the last round ended */
};

/* `kernel_text` is the address of the kernel's _stext, or 0 if that is hidden. */
void perf_pipe_start(struct perf_pipe *pipe, const char *event, uint64_t kernel_text);
void perf_pipe_put(struct perf_pipe *pipe, const struct ring_record *record);

/* Ends a round, which tells perf that it can sort and process the records so far. */
void perf_pipe_end_round(struct perf_pipe *pipe);

/* Reports any of the `lost` samples that no record has reported yet, and ends the last round. */
void perf_pipe_finish(struct perf_pipe *pipe, uint64_t lost);
