/* Reads the records that the kernel writes into a ring of shared memory. */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Positions grow for ever, and are masked when they are used. */
struct ring {
	struct perf_event_mmap_page *control;
	const char *data;
	size_t size; /* a power of two */
	uint64_t head, tail;
};

/* Takes in what the kernel has written since the last look. */
void ring_look(struct ring *ring);

/* The oldest record's header. False if there is none, or if it is damaged: then all is dropped. */
bool ring_peek(struct ring *ring, struct perf_event_header *header);

/* Copies from within the oldest record, which may wrap around the ring's end. */
void ring_copy(const struct ring *ring, size_t offset, void *to, size_t size);

/* Steps past that many bytes. The kernel gets them back a part of the ring at a time. */
void ring_release(struct ring *ring, uint64_t size);
