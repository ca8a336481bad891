#include "counter/pool.h"

#include <sys/param.h>

#include "util/clock.h"

/* A shorter turn on a counter is largely a context switch, and says little about its thread. */
#define LEAST_FOR_OWN_ESTIMATE_NS (NS_PER_MS / 2)

/* A thread that never gets a counter ran briefly, so it is estimated from other brief threads. */
#define BRIEF_THREAD_NS (10 * NS_PER_MS)
#define WEIGHT_OF_BUSY_THREAD_NS (NS_PER_MS / 100)

void pool_add_reading(struct pool *pool, const struct reading *reading)
{
	if (!status_has_number(reading->status))
		return;
	uint64_t weight = reading->enabled <= BRIEF_THREAD_NS
				  ? reading->running
				  : MIN(reading->running, WEIGHT_OF_BUSY_THREAD_NS);

	if (weight) {
		pool->events += (double)reading->raw * (double)weight / (double)reading->running;
		pool->counted_ns += (double)weight;
	}
	if (reading->running >= MIN(reading->enabled, LEAST_FOR_OWN_ESTIMATE_NS))
		return;
	struct count own = count_from_reading(reading);

	pool->uncounted_ns += reading->enabled - reading->running;
	pool->estimate += own.value - own.raw;
}

void pool_add(struct pool *pool, const struct pool *term)
{
	pool->events += term->events;
	pool->counted_ns += term->counted_ns;
	pool->uncounted_ns += term->uncounted_ns;
	pool->estimate += term->estimate;
}

void pool_complete_sum(struct count *sum, struct pool *pools, size_t count, size_t stride)
{
	bool complete = true;

	if (!status_has_number(sum->status))
		return;
	for (struct pool *pool = pools; count--; pool += stride) {
		if (!pool->uncounted_ns)
			continue;
		if (pool->counted_ns <= 0) {
			complete = false;
			continue;
		}
		uint64_t estimate = count_round((long double)(pool->events / pool->counted_ns) *
						(long double)pool->uncounted_ns);

		sum->value = saturating_add(excess(sum->value, pool->estimate), estimate);
		pool->estimate = estimate;
	}
	/* `starved` stays set, since a later term may add a core type with no rate. */
	if (sum->starved)
		sum->status = complete ? PTOP_SCALED : PTOP_PARTIAL;
}
