/* The input of `ptop replay`: a file or a folder, read in place, or a stream, which is buffered. */
#pragma once

#include "store/byte_store.h"
#include "util/error.h"

struct recording_input {
	const char *name;
	int fd;
	bool is_stream;
	bool flowing;   /* a stream that has not ended */
	uint64_t to_ns; /* 0, or a time in the last frame that is wanted */
	struct byte_store store;
};

/* Waits for the signature, and checks it. A stream keeps about `memory` of its latest bytes. */
bool recording_input_open(struct recording_input *input, const char *path, size_t memory,
			  struct error *error);
void recording_input_close(struct recording_input *input);

/* Ends the input after the frame that holds this time, now or once a stream has brought it. */
void recording_input_end_at(struct recording_input *input, uint64_t time_ns);

/* Waits for more of a stream, and keeps the bytes from `unread` on. Returns false at its end. */
bool recording_input_read(struct recording_input *input, uint64_t unread);
