/* Merges a sampler's rings by time, and adds up what they leave out. */
#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>

#include "counter/kernel.h"
#include "counter/sampler_state.h"

#define READ_RETRIES 8
#define PRECISION_WITHOUT_SKID 2

static void peek(struct lane *lane)
{
	size_t time_at, id_at;

	lane->has_next = ring_peek(&lane->ring, &lane->next);
	lane->next_time = 0;
	if (lane->has_next && ring_record_locate(lane->next, &time_at, &id_at))
		ring_copy(&lane->ring, time_at, &lane->next_time, sizeof(lane->next_time));
}

static bool is_in_batch(const struct lane *lane)
{
	return lane->has_next && lane->ring.tail < lane->batch_end;
}

/*
 * A batch is what a first look at the rings finds. A sample in it may rest on a mapping that
 * reached another ring just after that ring's look, and so a second look is merged with it.
 */
static void start_batch(struct sampler *sampler)
{
	for (size_t i = 0; i < sampler->lane_count; i++) {
		ring_look(&sampler->lanes[i].ring);
		sampler->lanes[i].batch_end = sampler->lanes[i].ring.head;
	}
	sampler->lanes_in_batch = 0;
	for (size_t i = 0; i < sampler->lane_count; i++) {
		ring_look(&sampler->lanes[i].ring);
		peek(&sampler->lanes[i]);
		sampler->lanes_in_batch += is_in_batch(&sampler->lanes[i]);
	}
}

static struct lane *oldest_lane(const struct sampler *sampler)
{
	struct lane *oldest = NULL;

	for (struct lane *lane = sampler->lanes; lane < sampler->lanes + sampler->lane_count;
	     lane++)
		if (lane->has_next && (!oldest || lane->next_time < oldest->next_time))
			oldest = lane;
	return oldest;
}

static int compare_ids(const void *key, const void *item)
{
	uint64_t id = *(const uint64_t *)key;
	const struct tap *tap = item;

	return (id > tap->id) - (id < tap->id);
}

static void classify_sample(struct sampler *sampler, struct lane *lane, enum role role,
			    struct ring_record *record)
{
	record->of_cpu = role == ROLE_CPU;
	lane->by_cpu |= record->of_cpu;
	record->for_ipc = role == ROLE_METER || (role == ROLE_SAMPLED && lane->by_cpu);
	sampler->has_samples |= !record->for_ipc;
	sampler->has_exact_samples |= !record->for_ipc && record->misc & PERF_RECORD_MISC_EXACT_IP;
}

/* False for a record that is damaged, or from an event that has been closed. */
static bool take(struct sampler *sampler, struct lane *lane, struct ring_record *record)
{
	size_t time_at, id_at;
	uint64_t id;

	if (!ring_record_locate(lane->next, &time_at, &id_at) || !sampler->taps)
		return false;
	ring_copy(&lane->ring, id_at, &id, sizeof(id));
	ring_copy(&lane->ring, 0, sampler->words, lane->next.size);
	const struct tap *tap =
		bsearch(&id, sampler->taps, sampler->tap_count, sizeof(*tap), compare_ids);

	if (!tap || !ring_record_parse(record, sampler->words, lane->next.size,
				       &sampler->forms.roles[tap->role].event.attr))
		return false;
	record->ring = (size_t)(lane - sampler->lanes);
	if (record->kind == RECORD_SAMPLE)
		classify_sample(sampler, lane, tap->role, record);
	sampler->lost += record->kind == RECORD_LOST ? record->lost : 0;
	sampler->throttles += record->kind == RECORD_THROTTLE && tap->role != ROLE_METER;
	return true;
}

bool sampler_next(struct sampler *sampler, struct ring_record *record)
{
	struct lane *lane;

	if (!sampler->in_batch)
		start_batch(sampler);
	sampler->in_batch = false;
	while (!sampler->in_batch && sampler->lanes_in_batch && (lane = oldest_lane(sampler))) {
		sampler->in_batch = take(sampler, lane, record);
		sampler->lanes_in_batch -= is_in_batch(lane);
		ring_release(&lane->ring, lane->next.size);
		peek(lane);
		sampler->lanes_in_batch += is_in_batch(lane);
	}
	return sampler->in_batch;
}

struct tap_reply {
	uint64_t count, enabled, running;
	uint64_t value, lost; /* the leader's; `lost` is there only with RECORD_READ_LOST */
	uint64_t instructions[2];
};

static struct tap_reply read_tap(const struct tap *tap)
{
	struct tap_reply reply = { 0 };

	/* An inherited group fails for a moment while a child is half made. */
	for (int i = 0; i < READ_RETRIES; i++)
		if (kernel_counter_read(tap->fd, &reply, sizeof(reply)) != -ECHILD)
			break;
	return reply;
}

/* Arm accepts any precision and has none. Only the samples tell. */
static uint32_t precision_in_force(const struct sampler *sampler)
{
	const struct sampler_forms *forms = &sampler->forms;
	bool ignored = forms->roles[ROLE_SAMPLED].event.class == EVENT_CORE &&
		       forms->precision >= PRECISION_WITHOUT_SKID && sampler->has_samples &&
		       !sampler->has_exact_samples;

	return ignored ? 0 : forms->precision;
}

/* The CPUs' events wait for counters and lose samples apart from the threads'. */
static void add_cpu_totals(const struct sampler *sampler, struct ptop_sampler_totals *totals)
{
	double enabled = 0, running = 0;

	for (size_t i = 0; i < sampler->tap_count; i++) {
		if (sampler->taps[i].role != ROLE_CPU)
			continue;
		struct tap_reply reply = read_tap(&sampler->taps[i]);

		enabled += (double)reply.enabled;
		running += (double)reply.running;
		totals->lost += reply.lost;
	}
	if (running < enabled)
		totals->running_ns = MIN(totals->running_ns, (uint64_t)((double)totals->enabled_ns *
									running / enabled));
}

struct ptop_sampler_totals sampler_totals(const struct sampler *sampler, uint64_t *count)
{
	const struct event *event = &sampler->forms.roles[ROLE_SAMPLED].event;
	struct ptop_sampler_totals totals = {
		.throttles = sampler->throttles,
		.ring_bytes = sampler->lanes[0].ring.size,
		.frequency = event->attr.freq ? (uint32_t)event->attr.sample_freq : 0,
		/* Not event_mode: a clock counts all levels, but samples only those asked for. */
		.levels = (event->attr.exclude_user ? 0U : PTOP_USER) |
			  (event->attr.exclude_kernel ? 0U : PTOP_KERNEL),
		.precision = precision_in_force(sampler),
	};
	uint64_t thread_enabled = 0, events = 0;
	pid_t tid = -1;

	for (size_t i = 0; i < sampler->tap_count; i++) {
		if (sampler->taps[i].role != ROLE_SAMPLED)
			continue;
		struct tap_reply reply = read_tap(&sampler->taps[i]);

		/* Each of a thread's events is enabled wherever it runs: take that time once. */
		if (sampler->taps[i].tid != tid)
			thread_enabled = 0;
		tid = sampler->taps[i].tid;
		if (reply.enabled > thread_enabled) {
			totals.enabled_ns += reply.enabled - thread_enabled;
			thread_enabled = reply.enabled;
		}
		totals.running_ns += reply.running;
		events += reply.value;
		totals.lost += event->attr.read_format & RECORD_READ_LOST ? reply.lost : 0;
	}
	if (count)
		*count = events;
	add_cpu_totals(sampler, &totals);
	/* The ring tells of a loss only with the next record that fits, which may never come. */
	totals.lost = MAX(totals.lost, sampler->lost);
	totals.enabled_ns = MAX(totals.enabled_ns, totals.running_ns);
	return totals;
}
