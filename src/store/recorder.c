#include "store/recorder.h"

#include <sys/param.h>

#include "store/alert_codec.h"
#include "store/compressor.h"
#include "store/payload.h"
#include "store/plan_codec.h"
#include "store/record.h"
#include "store/summary_codec.h"

#define FRAMES_PER_KEY 60
#define BURST_TASKS 256
#define SMALL_KEY 8192
#define REVISION_BYTES 1500 /* repeating this much costs more than a record of its own */
#define MIN_SEPARATE_BYTES 128

struct recorder {
	struct recorder_options options;
	struct compressor compressor;
	bytes out, plain;
	bytes plan; /* encoded */
	uint64_t plan_serial;
	struct record_header latest; /* the number and the time of the latest frame */
	struct {
		uint64_t number; /* 0 if the next frame needs a new key */
		bytes start;
		struct cgroup_base cgroups;
		task_list tasks;
		size_t plain_size;
		size_t bytes_since, text_since;
		size_t cgroups_since; /* since the key or its latest revision */
	} key;
	struct span_summary summary;
	uint64_t summary_end; /* the number of the frame that can be added to it */
};

struct recorder *recorder_new(struct recorder_options options)
{
	struct recorder *recorder = xcalloc(1, sizeof(*recorder));

	recorder->options = options;
	recorder->compressor.thorough = options.for_file;
	return recorder;
}

void recorder_free(struct recorder *recorder)
{
	if (!recorder)
		return;
	compressor_done(&recorder->compressor);
	task_list_clear(&recorder->key.tasks);
	vec_free(&recorder->key.tasks);
	vec_free(&recorder->key.start);
	vec_free(&recorder->key.cgroups.list);
	summary_clear(&recorder->summary);
	vec_free(&recorder->plan);
	vec_free(&recorder->out);
	vec_free(&recorder->plain);
	free(recorder);
}

/* In a file, incompressible bytes are packed apart, or they would skew zstd's statistics. */
static bool put_record(struct recorder *recorder, enum record_type kind, size_t incompressible_at)
{
	struct record_header record = recorder->latest;
	struct span rest = span_of(&recorder->plain), first;
	bytes *out = &recorder->out;
	size_t start = out->len;

	vec_extend(out, RECORD_HEADER_SIZE);
	if (recorder->compressor.thorough && rest.len - incompressible_at > MIN_SEPARATE_BYTES &&
	    take_bytes(&rest, incompressible_at, &first))
		compressor_pack(&recorder->compressor, out, first);
	if (rest.len)
		compressor_pack(&recorder->compressor, out, rest);
	size_t packed_size = out->len - start - RECORD_HEADER_SIZE;
	bool fits = MAX(packed_size, recorder->plain.len) <= MAX_RECORD_BYTES;

	record.kind = (uint8_t)kind;
	/* A seek finds the key from the first record with the frame's number, of whatever kind. */
	if (kind == RECORD_FRAME || kind == RECORD_REVISION || kind == RECORD_FIRINGS ||
	    kind == RECORD_PROFILE)
		record.since_key = (uint16_t)(record.number - recorder->key.number);
	record.packed_size = (uint32_t)packed_size;
	record.plain_size = (uint32_t)recorder->plain.len;
	record_write_header(out->items + start, &record);
	vec_reuse(&recorder->plain);
	return fits;
}

/* It has the number and the time of the key or the end record that must follow it. */
static void put_summary(struct recorder *recorder)
{
	bytes key_start = recorder->plain;

	recorder->plain = (bytes){ 0 };
	if (recorder->summary.frames.len && recorder->summary_end == recorder->latest.number) {
		summary_encode(&recorder->plain, &recorder->summary, recorder->latest.time_ns);
		put_record(recorder, RECORD_SUMMARY, recorder->plain.len);
	}
	summary_clear(&recorder->summary);
	vec_free(&recorder->plain);
	recorder->plain = key_start;
}

static void copy_bytes(bytes *memory, const bytes *content)
{
	vec_reuse(memory);
	put_bytes(memory, span_of(content));
}

/*
 * After a burst of short processes, the key and the compressor hold much more memory than they
 * need.
 */
static bool key_is_oversized(const struct recorder *recorder, const struct frame *frame)
{
	return recorder->key.tasks.len > 2 * (size_t)HASH_COUNT(frame->tasks) + BURST_TASKS;
}

/* The caller has already put the start of the key in `plain`. */
static bool put_key(struct recorder *recorder, const struct frame *frame, const bytes *cgroups)
{
	bytes *out = &recorder->out;
	size_t start = out->len;

	if (key_is_oversized(recorder, frame)) {
		compressor_done(&recorder->compressor);
		task_list_clear(&recorder->key.tasks);
		vec_free(&recorder->key.tasks);
	}
	copy_bytes(&recorder->key.start, &recorder->plain);
	copy_bytes(&recorder->key.cgroups.list, cgroups);
	recorder->key.cgroups.revision = recorder->key.cgroups_since = 0;
	task_list_copy(&recorder->key.tasks, frame);
	payload_put_tables(&recorder->plain, frame, span_of(cgroups));
	recorder->key.number = frame->number;
	recorder->key.plain_size = recorder->plain.len;
	recorder->key.bytes_since = recorder->key.text_since = 0;
	bool fits = put_record(recorder, RECORD_KEY, recorder->plain.len);
	size_t size = out->len - start;

	if (recorder->options.for_file && size <= SMALL_KEY) {
		uint8_t *spare = vec_extend(out, size);

		memcpy(spare, spare - size, size);
	}
	return fits;
}

static bool key_is_due(const struct recorder *recorder, const struct frame *frame,
		       const struct tick *tick)
{
	size_t spacing = recorder->options.key_spacing;

	return !recorder->key.number || frame->number - recorder->key.number >= FRAMES_PER_KEY ||
	       !span_equal(span_of(&recorder->plain), span_of(&recorder->key.start)) ||
	       recorder->key.text_since > recorder->key.plain_size ||
	       (spacing && recorder->key.bytes_since > spacing) ||
	       key_is_oversized(recorder, frame) ||
	       !payload_within_limits(frame, tick, recorder->key.tasks.len);
}

static void put_alerts(struct recorder *recorder, const struct fired *fired)
{
	recorder->plain.len = 0;
	if (fired->firings.len) {
		firings_encode(&recorder->plain, fired);
		put_record(recorder, RECORD_FIRINGS, recorder->plain.len);
	}
	vec_each(profile, &fired->profiles) {
		kept_profile_encode(&recorder->plain, profile);
		put_record(recorder, RECORD_PROFILE, recorder->plain.len);
	}
}

static bool put_revision(struct recorder *recorder, const bytes *cgroups)
{
	recorder->plain.len = 0;
	cgroups_encode_changes(&recorder->plain, span_of(cgroups), &recorder->key.cgroups);
	copy_bytes(&recorder->key.cgroups.list, cgroups);
	recorder->key.cgroups.revision++;
	recorder->key.cgroups_since = 0;
	return put_record(recorder, RECORD_REVISION, recorder->plain.len);
}

static bool put_frame(struct recorder *recorder, const struct frame *frame, const struct tick *tick,
		      const bytes *cgroups)
{
	size_t start = recorder->out.len;

	if (recorder->key.cgroups_since > REVISION_BYTES && !put_revision(recorder, cgroups))
		return false;
	put_alerts(recorder, &frame->fired);
	struct frame_sizes sizes =
		payload_put_frame(&recorder->plain, frame, tick, &recorder->key.tasks,
				  span_of(cgroups), &recorder->key.cgroups);
	bool fits = put_record(recorder, RECORD_FRAME, sizes.incompressible_at);

	recorder->key.text_since += sizes.repeated_text;
	recorder->key.cgroups_since += sizes.repeated_cgroups;
	recorder->key.bytes_since += recorder->out.len - start;
	return fits;
}

/* The caller has already put the start of the key in `plain`, and the plan is a part of that. */
static bool summary_is_due(const struct recorder *recorder, const struct frame *frame)
{
	return recorder->summary.frames.len &&
	       (recorder->summary.frames.len == SUMMARY_FRAMES ||
		recorder->summary_end != frame->number ||
		!span_equal(span_of(&recorder->plain), span_of(&recorder->key.start)));
}

struct span recorder_add(struct recorder *recorder, const struct about *about,
			 const struct frame *frame, const struct tick *tick)
{
	bytes cgroups = { 0 };

	vec_reuse(&recorder->out);
	recorder->plain.len = 0;
	recorder->latest.number = frame->number;
	recorder->latest.time_ns = MAX(frame->summary.time_ns, recorder->latest.time_ns + 1);
	if (recorder->plan_serial != frame->plan->serial) {
		recorder->plan_serial = frame->plan->serial;
		recorder->plan.len = 0;
		plan_encode(&recorder->plan, frame->plan);
	}
	payload_put_key_start(&recorder->plain, about, frame, span_of(&recorder->plan));
	cgroups_encode(&cgroups, tick);
	if (summary_is_due(recorder, frame)) {
		put_summary(recorder);
		recorder->key.number = 0;
	}
	bool fits = payload_within_limits(frame, tick, 0) &&
		    (!key_is_due(recorder, frame, tick) || put_key(recorder, frame, &cgroups)) &&
		    put_frame(recorder, frame, tick, &cgroups);

	vec_free(&cgroups);
	if (!fits)
		recorder->key.number = recorder->out.len = 0;
	if (fits && recorder->options.summaries) {
		summary_add_frame(&recorder->summary, frame, recorder->latest.time_ns,
				  about->memory_unread);
		recorder->summary_end = frame->number + 1;
	}
	return span_of(&recorder->out);
}

void recorder_renew_key(struct recorder *recorder)
{
	summary_clear(&recorder->summary);
	recorder->key.number = 0;
}

struct span recorder_end(struct recorder *recorder)
{
	recorder->out.len = recorder->plain.len = 0;
	recorder->latest.number++;
	recorder->latest.time_ns++;
	put_summary(recorder);
	put_record(recorder, RECORD_END, 0);
	return span_of(&recorder->out);
}
