#include "counter/ring.h"

#include <string.h>
#include <sys/param.h>

#define PARTS 16

void ring_look(struct ring *ring)
{
	ring->head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
}

void ring_copy(const struct ring *ring, size_t offset, void *to, size_t size)
{
	size_t start = (size_t)((ring->tail + offset) & (ring->size - 1));
	size_t before_end = MIN(size, ring->size - start);

	memcpy(to, ring->data + start, before_end);
	if (before_end < size)
		memcpy((char *)to + before_end, ring->data, size - before_end);
}

const uint64_t *ring_view(const struct ring *ring, size_t size, uint64_t *room)
{
	size_t start = (size_t)(ring->tail & (ring->size - 1));

	if (size <= ring->size - start && !(start % sizeof(*room)))
		return (const void *)(ring->data + start);
	ring_copy(ring, 0, room, size);
	return room;
}

void ring_release(struct ring *ring, uint64_t size)
{
	uint64_t before = ring->tail;

	ring->tail += size;
	/* The kernel writes the head in the same cache line, so the tail is stored rarely. */
	if (ring->tail != ring->head && (ring->tail ^ before) < ring->size / PARTS)
		return;
	/* The kernel may overwrite the bytes as soon as it sees this, so all reads come first. */
	__atomic_store_n(&ring->control->data_tail, ring->tail, __ATOMIC_SEQ_CST);
}

bool ring_header(const struct ring *ring, struct perf_event_header *header)
{
	uint64_t unread = ring->head - ring->tail;

	if (!unread)
		return false;
	ring_copy(ring, 0, header, sizeof(*header));
	return header->size >= sizeof(*header) && header->size <= unread && unread <= ring->size;
}

bool ring_peek(struct ring *ring, struct perf_event_header *header)
{
	if (ring_header(ring, header))
		return true;
	if (ring->head != ring->tail)
		ring_release(ring, ring->head - ring->tail);
	return false;
}
