#include "store/recording.h"

#include <sys/param.h>

#include "store/alert_codec.h"
#include "store/compressor.h"
#include "store/payload.h"
#include "util/clock.h"

#define MAX_RECORDS_AFTER_A_FRAME 16
#define ID_BITS 36 /* the bits of a task's id above these say which run it is of */

struct recording {
	struct byte_store *store;
	struct compressor compressor;
	struct decoding decoding;
	bytes packed, plain;
	uint64_t offset;
	uint64_t wanted;   /* after a seek, earlier frames are skipped */
	uint64_t expected; /* the number of the next frame; 0 if any will do */
	bool at_end;
	uint64_t part_begin;  /* of the part that is being read */
	bool crossed, broken; /* since the latest frame: into another part, and over a break */
	uint64_t run;         /* what was added to the latest frame's task ids */
	uint64_t previous_ns; /* the latest frame's time; 0 after a seek */
	struct key_payload *key, *key_in_use; /* the latest key, and the latest frame's */
	uint64_t key_number;
	struct tick tick;
	struct fired fired; /* read ahead of the frame whose number is `fired_in` */
	uint64_t fired_in;
	struct recorded_tick current;
	struct damage damage;
};

struct recording *recording_new(struct byte_store *store)
{
	struct recording *recording = xcalloc(1, sizeof(*recording));

	recording->store = store;
	recording->offset = store->begin;
	recording->part_begin = UINT64_MAX;
	return recording;
}

static void replace_key(struct recording *recording, struct key_payload *key, uint64_t number)
{
	if (recording->key != recording->key_in_use)
		key_payload_free(recording->key);
	recording->key = key;
	recording->key_number = number;
}

void recording_free(struct recording *recording)
{
	if (!recording)
		return;
	replace_key(recording, NULL, 0);
	key_payload_free(recording->key_in_use);
	tick_done(&recording->tick);
	fired_clear(&recording->fired);
	decoding_done(&recording->decoding);
	compressor_done(&recording->compressor);
	vec_free(&recording->packed);
	vec_free(&recording->plain);
	free(recording);
}

/* Keeps the first cause of damage, and returns false. */
static bool note_damage(struct recording *recording, uint64_t offset, const char *cause)
{
	if (!recording->damage.cause) {
		recording->damage.offset = offset;
		recording->damage.cause = cause;
	}
	return false;
}

static void note_record_read(struct recording *recording, const struct record_header *record)
{
	if (recording->expected && record->number > recording->expected) {
		note_damage(recording, record->offset, "frames are missing");
		recording->damage.frames += record->number - recording->expected;
	}
	recording->expected = record->kind == RECORD_FRAME ? record->number + 1 : 0;
	recording->at_end = record->kind == RECORD_END;
}

static bool unpack(struct recording *recording, const struct record_header *record)
{
	vec_reuse(&recording->packed);
	vec_reuse(&recording->plain);
	if (!byte_store_read(recording->store, record->offset + RECORD_HEADER_SIZE,
			     vec_extend(&recording->packed, record->packed_size),
			     record->packed_size))
		return note_damage(recording, record->offset, "a record cannot be read");
	return compressor_unpack(&recording->compressor,
				 vec_extend(&recording->plain, record->plain_size),
				 record->plain_size, span_of(&recording->packed)) ||
	       note_damage(recording, record->offset, "a checksum is wrong");
}

static bool read_key(struct recording *recording, const struct record_header *record)
{
	if (!unpack(recording, record))
		return false;
	struct key_payload *key =
		payload_read_key(span_of(&recording->plain), &recording->decoding);

	if (!key)
		return note_damage(recording, record->offset, recording->decoding.fault);
	replace_key(recording, key, record->number);
	return true;
}

/* Without its key it is of no use, and the frames that follow will say so. */
static bool read_revision(struct recording *recording, const struct record_header *record)
{
	if (!recording->key || recording->key_number != record->number - record->since_key)
		return true;
	return unpack(recording, record) &&
	       (cgroups_revise(&recording->key->cgroups, span_of(&recording->plain)) ||
		note_damage(recording, record->offset, "changes to the cgroups are missing"));
}

bool recording_read_alerts(struct recording *recording, const struct record_header *record,
			   struct fired *fired)
{
	if (MAX(record->packed_size, record->plain_size) > MAX_RECORD_BYTES ||
	    !unpack(recording, record))
		return false;
	return (record->kind == RECORD_FIRINGS ? firings_decode : kept_profile_decode)(
		       fired, span_of(&recording->plain), &recording->decoding) ||
	       note_damage(recording, record->offset, recording->decoding.fault);
}

static bool read_alerts(struct recording *recording, const struct record_header *record)
{
	if (recording->fired_in != record->number)
		fired_clear(&recording->fired);
	recording->fired_in = record->number;
	return recording_read_alerts(recording, record, &recording->fired);
}

static bool has_same_plan(const struct key_payload *a, const struct key_payload *b, bool same_run)
{
	return a == b || (a && (!same_run || a->about.plan_number == b->about.plan_number) &&
			  span_equal(span_of(&a->plan_message), span_of(&b->plan_message)));
}

/* Each run of the recorder counts its tasks and its frames from 1. */
static void renumber(struct tick *tick, uint64_t run, uint64_t frames)
{
	vec_each(info, &tick->tasks) {
		info->id += run;
		info->process_id += info->process_id ? run : 0;
		info->last_ran += info->last_ran ? frames : 0;
	}
	vec_each(sample, &tick->samples)
		if (sample->kind == ROW_PROCESS || sample->kind == ROW_THREAD)
			sample->id += run;
}

static struct gap take_gap(struct recording *recording, const struct record_header *record)
{
	struct gap gap = { recording->previous_ns, record->time_ns };
	bool is_gap = gap.from_ns && recording->crossed &&
		      (recording->broken ||
		       clock_jumped(gap.from_ns, gap.to_ns, recording->tick.summary.interval_ns));

	recording->previous_ns = record->time_ns;
	recording->crossed = recording->broken = false;
	return is_gap ? gap : (struct gap){ 0 };
}

static bool read_frame(struct recording *recording, const struct record_header *record)
{
	struct key_payload *key = recording->key;

	if (!key || recording->key_number != record->number - record->since_key)
		return note_damage(recording, record->offset, "a key is missing");
	if (!unpack(recording, record))
		return false;
	if (!payload_read_frame(&recording->tick, span_of(&recording->plain), key,
				&recording->decoding))
		return note_damage(recording, record->offset, recording->decoding.fault);
	recording->tick.number = record->number;
	if (recording->fired_in == record->number)
		fired_add(&recording->tick.fired, &recording->fired);
	fired_clear(&recording->fired);
	const struct part *part = byte_store_part_at(recording->store, record->offset);
	uint64_t run = part ? (key->about.started_ns + part->run) << ID_BITS : 0;

	if (part)
		renumber(&recording->tick, run, part->shift);
	recording->current = (struct recorded_tick){
		.about = &key->about,
		.plan = key->plan,
		.new_plan = !has_same_plan(recording->key_in_use, key, run == recording->run),
		.tick = &recording->tick,
		.time_ns = record->time_ns,
		.gap = take_gap(recording, record),
	};
	recording->run = run;
	if (recording->key_in_use != key)
		key_payload_free(recording->key_in_use);
	recording->key_in_use = key;
	return true;
}

/* Returns whether the record is the first to be read of its part. */
static bool enter_part(struct recording *recording, const struct record_header *record)
{
	const struct byte_store *store = recording->store;
	const struct part *part = byte_store_part_at(store, record->offset);

	if (!part || part->begin == recording->part_begin)
		return false;
	const struct part *before = part > store->parts.items ? part - 1 : NULL;

	/* A kill or a power cut can tear the last record. That is part of the gap, and no damage.
	 */
	if (before && recording->damage.offset >= before->last.offset && !recording->damage.frames)
		recording->damage = (struct damage){ 0 };
	recording->crossed = true;
	recording->broken |= !part->continues || (before ? before->begin != recording->part_begin
							 : recording->offset < part->begin);
	recording->part_begin = part->begin;
	recording->expected = recording->wanted;
	replace_key(recording, NULL, 0);
	fired_clear(&recording->fired);
	return before || part->file;
}

/* Finds the next record that has arrived in full and is within the limits. */
static bool find_next(struct recording *recording, struct record_header *record)
{
	struct byte_store *store = recording->store;
	struct record_header later;

	for (;;) {
		uint64_t from = MAX(recording->offset, store->begin);
		bool found = byte_store_find_record(store, from, store->end, record);
		bool is_join = found && (enter_part(recording, record) ||
					 (record->offset == from + SIGNATURE_SIZE &&
					  byte_store_has_signature_before(store, record)));

		recording->offset = found ? record->offset
					  : MAX(from, excess(store->end + 1, RECORD_HEADER_SIZE));
		if (recording->offset > from && !recording->wanted && !is_join)
			note_damage(recording, from, "a record's header is spoilt");
		if (!found)
			return false;
		if (MAX(record->packed_size, record->plain_size) > MAX_RECORD_BYTES)
			note_damage(recording, record->offset, "a record is larger than the limit");
		else if (record_end(record) <= store->end)
			return true;
		else if (store->fd >= 0 &&
			 byte_store_find_record(store, record->offset + 1, store->end, &later))
			note_damage(recording, record->offset, "bytes are missing");
		else
			return false;
		recording->offset += RECORD_HEADER_SIZE;
	}
}

const struct recorded_tick *recording_next(struct recording *recording, uint64_t last)
{
	struct record_header record;

	while (find_next(recording, &record) && record.number <= last) {
		bool is_wanted = record.kind == RECORD_FRAME && record.number >= recording->wanted;
		bool intact = true;

		if (!recording->expected)
			recording->expected = MAX(record.number, recording->wanted);
		if (record.kind == RECORD_KEY)
			intact = read_key(recording, &record);
		else if (record.kind == RECORD_REVISION)
			intact = read_revision(recording, &record);
		else if (record_is_of_alerts(&record) && record.number >= recording->wanted)
			intact = read_alerts(recording, &record);
		else if (is_wanted)
			intact = read_frame(recording, &record);
		/* If bytes are missing from a damaged record, the next one starts inside it. */
		recording->offset =
			intact ? record_end(&record) : record.offset + RECORD_HEADER_SIZE;
		if (intact && (is_wanted || record.kind == RECORD_END))
			note_record_read(recording, &record);
		if (intact && is_wanted) {
			recording->wanted = 0;
			return &recording->current;
		}
	}
	return NULL;
}

void recording_seek(struct recording *recording, uint64_t number)
{
	struct byte_store *store = recording->store;
	struct record_header record;

	recording->offset = byte_store_locate(store, BY_NUMBER, number, &record);
	if (byte_store_find_record(store, recording->offset, store->end, &record) &&
	    record.since_key)
		recording->offset = byte_store_locate(store, BY_NUMBER,
						      record.number - record.since_key, &record);
	recording->wanted = recording->expected = number;
	fired_clear(&recording->fired);
	recording->at_end = false;
	recording->previous_ns = 0;
	recording->damage = (struct damage){ 0 };
}

struct damage recording_take_damage(struct recording *recording)
{
	struct damage damage = recording->damage;

	recording->damage = (struct damage){ 0 };
	return damage;
}

bool recording_at_end(const struct recording *recording)
{
	return recording->at_end ||
	       (recording->store->cut && recording->offset >= recording->store->end);
}

uint64_t recording_offset(const struct recording *recording)
{
	return recording->offset;
}

struct extent byte_store_extent(struct byte_store *store)
{
	struct extent extent = { .finished = false };
	struct record_header first = { 0 }, last;
	uint64_t from = store->begin;

	/* Frames before the first key cannot be decoded, because their own key is gone. */
	while (first.kind != RECORD_KEY && byte_store_find_record(store, from, store->end, &first))
		from = first.offset + RECORD_HEADER_SIZE;
	byte_store_locate(store, BY_NUMBER, UINT64_MAX, &last);
	extent.finished = last.kind == RECORD_END || store->cut;
	for (int i = 0; i < MAX_RECORDS_AFTER_A_FRAME && last.number && last.kind != RECORD_FRAME;
	     i++)
		byte_store_locate(store, BY_NUMBER, last.number, &last);
	if (first.kind == RECORD_KEY && last.kind == RECORD_FRAME && first.number <= last.number) {
		extent.first = first;
		extent.last = last;
	}
	extent.earliest_ns = MIN(extent.first.time_ns, extent.last.time_ns);
	extent.latest_ns = MAX(extent.first.time_ns, extent.last.time_ns);
	for (size_t i = 1; i < store->parts.len; i++) {
		const struct part *part = &store->parts.items[i];

		if (part->first.time_ns >= part[-1].last.time_ns)
			continue;
		extent.earliest_ns = MIN(extent.earliest_ns, part->first.time_ns);
		extent.latest_ns = MAX(extent.latest_ns, part[-1].last.time_ns);
	}
	return extent;
}

uint64_t byte_store_frame_at(struct byte_store *store, uint64_t time_ns)
{
	const struct part *part = byte_store_part_of_time(store, time_ns);
	struct record_header below;

	byte_store_locate(store, BY_TIME, time_ns, &below);
	if (!below.number && part)
		return part->first.number;
	return below.number + 1;
}
