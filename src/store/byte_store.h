/* Where a recording's bytes are: all of a file, or the newest of them in memory. */
#pragma once

#include "store/wire.h"

struct tape {
	int fd;              /* -1 for memory */
	uint64_t begin, end; /* offsets since the recording began */
	int error;           /* the errno of the latest failed read */
	uint8_t *memory;
	size_t capacity;
};

/* The descriptor stays the caller's. */
void tape_init_file(struct tape *tape, int fd, uint64_t begin);
void tape_init_memory(struct tape *tape, size_t capacity);
void tape_done(struct tape *tape);

/* Notices that a file has grown. */
void tape_refresh(struct tape *tape);

/* Makes room by forgetting the oldest bytes. Those from `keep` on stay, whatever room they need. */
void tape_append(struct tape *tape, struct span more, uint64_t keep);

/* False unless all of the bytes are there. */
bool tape_read(struct tape *tape, uint64_t offset, void *into, size_t size);
