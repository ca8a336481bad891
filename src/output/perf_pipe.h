/* Records in perf's pipe format, which `perf report` and `perf script` read from a file or a pipe.
 */
#pragma once

#include <stdio.h>

#include "counter/sampler.h"

struct perf_pipe {
	FILE *out;
	const struct sampler *sampler;
	uint64_t samples, lost;
	uint64_t time;      /* the latest record's, for those that come from /proc */
	bool round_is_open; /* records have been written since the last round ended */
};

/* `kernel_text` is the address of the kernel's _stext, or 0 if that is hidden. */
void perf_pipe_start(struct perf_pipe *pipe, const char *event, uint64_t kernel_text);
void perf_pipe_put(struct perf_pipe *pipe, const struct ring_record *record);

/* Lets the reader go on with all that has been written. */
void perf_pipe_end_round(struct perf_pipe *pipe);

/* Adds the losses that no record has told of. */
void perf_pipe_finish(struct perf_pipe *pipe, uint64_t lost);
