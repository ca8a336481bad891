/* Holds a recording's bytes: a whole file, a folder's files end to end, or the newest bytes in
 * memory. */
#pragma once

#include "store/wire.h"

struct part;

struct byte_store {
	int fd;              /* -1 for memory */
	uint64_t begin, end; /* offsets since the recording began */
	int error;           /* the errno of the latest failed read */
	bool cut;            /* what follows `end` is not wanted, so the store grows no more */
	uint8_t *memory;
	size_t capacity;
	VEC(struct part) parts; /* see part.h; rewind's memory needs none */
	bool is_folder;
	struct {
		int fd;         /* the one file that is open, or -1 */
		uint64_t begin; /* its offset in the store */
	} folder;
};

/* The caller keeps the descriptor, and closes it. */
void byte_store_init_file(struct byte_store *store, int fd, uint64_t begin);
void byte_store_init_memory(struct byte_store *store, size_t capacity);
void byte_store_done(struct byte_store *store);

/* Updates `end` if the file has grown, and `begin` if a folder's oldest files are gone. */
void byte_store_refresh(struct byte_store *store);

/*
 * Appends, and discards the oldest bytes to make room. Bytes from offset `keep` on are never
 * discarded; the buffer grows if they need it to.
 */
void byte_store_append(struct byte_store *store, struct span more, uint64_t keep);

/* Returns false unless all of the bytes are in the store. */
bool byte_store_read(struct byte_store *store, uint64_t offset, void *into, size_t size);
