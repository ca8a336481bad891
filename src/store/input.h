/* What `ptop replay` reads: a file where it lies, or a stream through memory. */
#pragma once

#include "store/byte_store.h"
#include "util/error.h"

struct intake {
	const char *name;
	int fd;
	bool is_stream;
	bool flowing; /* a stream that has not ended */
	struct tape tape;
};

/* Waits for the signature, and checks it. A stream keeps about `memory` of its latest bytes. */
bool intake_open(struct intake *intake, const char *path, size_t memory, struct error *error);
void intake_close(struct intake *intake);

/* Waits for more of a stream, keeping the bytes from `unread` on. False at its end. */
bool intake_read(struct intake *intake, uint64_t unread);
