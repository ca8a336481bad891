/* Reads and resets groups. A read runs inside the measured code, so its usual path is short. */
#include <errno.h>
#include <string.h>

#include "counter/kernel.h"
#include "libptop/handle.h"
#include "util/clock.h"

static size_t reply_size(const struct ptop_group *group)
{
	return offsetof(struct kernel_reply, values) + group->event_count * sizeof(uint64_t);
}

/* After a read that gave `length` bytes: 0 and the status of the reply, or a negative errno. */
static int judge_reply(const struct ptop_group *group, ssize_t length, enum ptop_status *status)
{
	if (length == -ECHILD)
		return refuse(ECHILD, "a child of the target lacks part of the group "
				      "(read again, or reopen it)");
	if (length < 0)
		return refuse((int)-length, "cannot read the group: %m");
	/* A pinned group with no counter reads as empty, and one on an offline CPU as short. */
	*status = length == (ssize_t)reply_size(group) ? PTOP_EXACT
		  : length                             ? PTOP_UNMONITORED
						       : PTOP_NOT_COUNTED;
	return 0;
}

static inline int read_totals(const struct ptop_group *group, struct kernel_reply *reply,
			      enum ptop_status *status)
{
	*status = PTOP_EXACT;
	if (group->registers && registers_read(group->registers, reply))
		return 0;
	ssize_t length = counter_read_with_retries(group->plain_fd, reply, reply_size(group));

	return length == (ssize_t)reply_size(group) ? 0 : judge_reply(group, length, status);
}

static struct ptop_count publish(const struct count *count, uint32_t levels)
{
	return (struct ptop_count){ count->value,      count->raw,    count->total_ns,
				    count->counted_ns, count->status, levels };
}

__attribute__((noinline)) static void correct(const struct ptop_group *group,
					      const struct kernel_reply *reply,
					      enum ptop_status status, struct ptop_count *counts)
{
	for (size_t i = 0; i < group->event_count; i++) {
		struct reading reading = { .status = status };

		if (status == PTOP_EXACT) {
			reading.raw = excess(reply->values[i], group->at_reset.values[i]);
			/* A time from the CPU's clock can be a little ahead of the kernel's. */
			reading.enabled = excess(reply->enabled, group->at_reset.enabled);
			reading.running = excess(reply->running, group->at_reset.running);
		}
		struct count count = count_from_reading(&reading);

		counts[i] = publish(&count, group->levels[i]);
	}
}

static inline int read_plain(const struct ptop_group *group, struct ptop_count *counts)
{
	const struct kernel_reply *start = &group->at_reset;
	struct kernel_reply reply;
	enum ptop_status status;
	int error = read_totals(group, &reply, &status);

	if (error)
		return error;
	if (status != PTOP_EXACT || reply.enabled <= start->enabled ||
	    reply.enabled - start->enabled != reply.running - start->running) {
		correct(group, &reply, status, counts);
		return (int)group->event_count;
	}
	/* It had a counter all the time, so there is nothing to correct. */
	uint64_t time = reply.enabled - start->enabled;

	for (size_t i = 0; i < group->event_count; i++) {
		uint64_t raw = excess(reply.values[i], start->values[i]);

		counts[i] =
			(struct ptop_count){ raw, raw, time, time, PTOP_EXACT, group->levels[i] };
	}
	return (int)group->event_count;
}

static void advance_part(struct ptop_group *group, struct handle_part *part)
{
	struct core_shares shares = residency_read(group->residency);

	group_read_by_core_type(part->group, &shares, group->changes, group->event_count);
	for (size_t i = 0; i < group->core_types * group->event_count; i++)
		reading_add(&part->totals[i], &group->changes[i]);
}

/* The count on each CPU or core type is scaled by its own times, and then they are summed. */
__attribute__((noinline)) static int read_parts(struct ptop_group *group, struct ptop_count *counts)
{
	size_t events = group->event_count;
	struct count sums[GROUP_MAX_MEMBERS];

	memset(sums, 0, events * sizeof(sums[0]));
	memset(group->pools, 0, group->pool_rows * events * sizeof(*group->pools));
	for (struct handle_part *part = group->parts; part < group->parts + group->part_count;
	     part++) {
		advance_part(group, part);
		for (size_t i = 0; i < group->core_types * events; i++) {
			struct count count = count_from_reading(&part->totals[i]);

			count_add(&sums[i % events], &count);
			pool_add_reading(&group->pools[part->core_type * events + i],
					 &part->totals[i]);
		}
	}
	for (size_t i = 0; i < events; i++) {
		pool_complete_sum(&sums[i], &group->pools[i], group->pool_rows, events);
		counts[i] = publish(&sums[i], group->levels[i]);
	}
	return (int)events;
}

EXPORTED int ptop_read(struct ptop_group *group, struct ptop_count *counts, size_t capacity)
{
	if (!group || !counts)
		return refuse(EINVAL, "the group, or the place for its counts, is NULL");
	if (capacity < group->event_count)
		return refuse(ENOSPC, "the group has %zu events, and there is room for %zu counts",
			      group->event_count, capacity);
	return group->plain_fd >= 0 ? read_plain(group, counts) : read_parts(group, counts);
}

/*
 * PERF_EVENT_IOC_RESET keeps the times, which would break scaling, so the totals are saved instead.
 */
EXPORTED int ptop_reset(struct ptop_group *group)
{
	if (!group)
		return refuse(EINVAL, "the group is NULL (check the result of ptop_open)");
	if (group->plain_fd < 0) {
		for (size_t i = 0; i < group->part_count; i++) {
			struct handle_part *part = &group->parts[i];

			advance_part(group, part);
			memset(part->totals, 0,
			       group->core_types * group->event_count * sizeof(*part->totals));
		}
		return 0;
	}
	struct kernel_reply reply;
	enum ptop_status status;
	int error = read_totals(group, &reply, &status);

	if (error)
		return error;
	if (status != PTOP_EXACT)
		return refuse(EBUSY,
			      "the group has lost its counters (close it and open it again)");
	memcpy(&group->at_reset, &reply, reply_size(group));
	return 0;
}
