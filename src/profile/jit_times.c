#include "profile/jit_times.h"

#include <sys/param.h>

#include "util/clock.h"

#define ADDRESS_BITS 48
#define MARKED (UINT64_C(1) << 63)
#define MOST_SPANS (1 << 15)
#define SHORTEST_SPAN (2 * NS_PER_MS)
/* Spans grow with the profile, or else no two samples of a long one would share a stack. */
#define SPANS_IN_A_PROFILE 128

uint64_t jit_times_mark(struct jit_times *times, uint64_t address, uint64_t time, bool briefly)
{
	if (address >> ADDRESS_BITS || UINTPTR_MAX < MARKED)
		return address;
	if (!times->spans.len) {
		times->began = time;
		*vec_push(&times->spans) = (struct time_span){ time, time };
	}
	struct time_span *span = &times->spans.items[times->current];
	uint64_t length = briefly ? 0 : excess(time, times->began) / SPANS_IN_A_PROFILE;

	if (excess(time, span->from) > MAX(length, SHORTEST_SPAN)) {
		times->current = (times->current + 1) % MOST_SPANS;
		if (times->current == times->spans.len)
			vec_push(&times->spans);
		span = &times->spans.items[times->current];
		*span = (struct time_span){ time, time };
	}
	span->to = MAX(span->to, time);
	return MARKED | (uint64_t)times->current << ADDRESS_BITS | address;
}

struct time_span jit_times_unmark(const struct jit_times *times, uint64_t *address)
{
	size_t index = (size_t)((*address & ~MARKED) >> ADDRESS_BITS);

	if (!(*address & MARKED) || index >= times->spans.len)
		return (struct time_span){ NEVER, NEVER };
	*address &= (UINT64_C(1) << ADDRESS_BITS) - 1;
	return times->spans.items[index];
}
