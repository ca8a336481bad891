/* What `ptop replay` reads: a file where it lies, or a stream through memory. */
#pragma once

#include "store/byte_store.h"
#include "util/error.h"

struct recording_input {
	const char *name;
	int fd;
	bool is_stream;
	bool flowing; /* a stream that has not ended */
	struct byte_store store;
};

/* Waits for the signature, and checks it. A stream keeps about `memory` of its latest bytes. */
bool recording_input_open(struct recording_input *input, const char *path, size_t memory,
			  struct error *error);
void recording_input_close(struct recording_input *input);

/* Waits for more of a stream, keeping the bytes from `unread` on. False at its end. */
bool recording_input_read(struct recording_input *input, uint64_t unread);
