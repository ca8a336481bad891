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

/* Loads the head position, which makes the kernel's new records visible. */
void ring_look(struct ring *ring);

/* The oldest record's header. False if there is none, or if it is damaged. */
bool ring_header(const struct ring *ring, struct perf_event_header *header);

/* The same, but a damaged header drops all that the ring holds. */
bool ring_peek(struct ring *ring, struct perf_event_header *header);

/* Copies from within the oldest record, which may wrap around the ring's end. */
void ring_copy(const struct ring *ring, size_t offset, void *to, size_t size);

/*
 * The oldest record, valid until it is released. It is copied to `room` only if it wraps, since
 * most of a sample's copy of a stack is never read.
 */
const uint64_t *ring_view(const struct ring *ring, size_t size, uint64_t *room);

/* Consumes that many bytes. The kernel's tail is updated in larger steps. */
void ring_release(struct ring *ring, uint64_t size);
