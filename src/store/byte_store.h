/* Where a recording's bytes are: all of a file, or the newest of them in memory. */
#pragma once

#include "store/wire.h"

struct byte_store {
	int fd;              /* -1 for memory */
	uint64_t begin, end; /* offsets since the recording began */
	int error;           /* the errno of the latest failed read */
	uint8_t *memory;
	size_t capacity;
};

/* The descriptor stays the caller's. */
void byte_store_init_file(struct byte_store *store, int fd, uint64_t begin);
void byte_store_init_memory(struct byte_store *store, size_t capacity);
void byte_store_done(struct byte_store *store);

/* Notices that a file has grown. */
void byte_store_refresh(struct byte_store *store);

/* Makes room by forgetting the oldest bytes. Those from `keep` on stay, whatever room they need. */
void byte_store_append(struct byte_store *store, struct span more, uint64_t keep);

/* False unless all of the bytes are there. */
bool byte_store_read(struct byte_store *store, uint64_t offset, void *into, size_t size);
