#include "store/summary_codec.h"

#include <math.h>
#include <sys/param.h>

#include "store/bounds.h"
#include "store/compressor.h"
#include "store/part.h"
#include "util/clock.h"

#define MAX_SUMMARY_BYTES (4U << 20)
#define MAX_TIME_MS (INT64_MAX / NS_PER_MS)
#define MAX_LEVEL 0x7fff
#define MOST_GUESSES 6
#define FRAMES_TO_WALK 8

enum {
	TAG_FRAMES = 1,
	TAG_START = 2,
	TAG_INTERVALS = 3,
	TAG_PAUSES = 4,
	TAG_COLUMN = 5,
	TAG_NAME = 6,
	TAG_NAMES_LEFT_OUT = 7,
	TAG_FIRING = 8,
	TAG_FIRINGS_LEFT_OUT = 9,
};

enum {
	TAG_DEFINITION = 1,
	TAG_STATUSES = 2,
	TAG_LEVELS = 3,
};

static void put_times(bytes *out, const struct span_summary *summary, uint64_t record_ms)
{
	const struct frame_span *first = summary->frames.items;
	uint64_t time_ms = first->time_ms - first->interval_ms, interval_ms = 0;

	put_number_field(out, TAG_START, record_ms - time_ms);
	size_t opened = field_open(out, TAG_INTERVALS);

	vec_each(frame, &summary->frames) {
		put_varint(out, zigzag(frame->interval_ms - interval_ms));
		interval_ms = frame->interval_ms;
	}
	field_close(out, opened);
	opened = field_open(out, TAG_PAUSES);
	vec_each(frame, &summary->frames) {
		put_varint(out, zigzag(frame->time_ms - frame->interval_ms - time_ms));
		time_ms = frame->time_ms;
	}
	field_close(out, opened);
}

static bool read_times(struct span_summary *summary, struct span message, size_t count,
		       uint64_t record_ms)
{
	struct span intervals = find_field(message, TAG_INTERVALS).span;
	struct span pauses = find_field(message, TAG_PAUSES).span;
	uint64_t time_ms = record_ms - find_field(message, TAG_START).number;
	uint64_t interval_ms = 0, change, pause;

	while (summary->frames.len < count) {
		if (!take_varint(&intervals, &change) || !take_varint(&pauses, &pause))
			return false;
		interval_ms += unzigzag(change);
		time_ms += unzigzag(pause) + interval_ms;
		if (time_ms > MAX_TIME_MS || interval_ms > MIN(time_ms, UINT32_MAX))
			return false;
		*vec_push(&summary->frames) = (struct frame_span){ time_ms, (uint32_t)interval_ms };
	}
	return true;
}

/* A zero is far from every other level, so it has a code of its own, and the next skips it. */
static void put_values(bytes *out, const struct summary_column *column)
{
	size_t opened = field_open(out, TAG_STATUSES);
	uint64_t latest = 0;

	vec_each(value, &column->values)
		*vec_push(out) = value->status;
	field_close(out, opened);
	opened = field_open(out, TAG_LEVELS);
	vec_each(value, &column->values) {
		put_varint(out, value->level ? 1 + zigzag(value->level - latest) : 0);
		latest = value->level ? value->level : latest;
	}
	field_close(out, opened);
}

static bool read_values(struct summary_column *column, struct span message, size_t count)
{
	struct span statuses = find_field(message, TAG_STATUSES).span;
	struct span levels = find_field(message, TAG_LEVELS).span;
	uint64_t latest = 0, code;

	if (statuses.len != count)
		return false;
	for (size_t i = 0; i < count; i++) {
		if (!take_varint(&levels, &code))
			return false;
		latest += code ? unzigzag(code - 1) : 0;
		if (latest > MAX_LEVEL || !isfinite(level_to_number((uint16_t)latest)))
			return false;
		*vec_push(&column->values) = (struct summary_value){
			.level = code ? (uint16_t)latest : 0,
			.status = statuses.at[i] < STATUS_COUNT ? statuses.at[i] : PTOP_UNMONITORED,
		};
	}
	return true;
}

static void code_column(struct repetition *all, struct summary_column *column, size_t frames)
{
	struct codec codec = codec_enter_next(all);

	code_text(&codec, TAG_DEFINITION, &column->definition, false);
	if (codec.out)
		put_values(codec.out, column);
	else if (!read_values(column, codec.in, frames))
		decoding_fail(codec.decoding, "a summary's values are malformed");
	codec_leave(&codec);
}

static void code_name_that_ran(struct repetition *all, char *name, unsigned *frames)
{
	struct codec codec = codec_enter_next(all);

	code_buffer(&codec, 1, name, TASK_NAME_SIZE);
	CODE_NUMBER(&codec, 2, *frames);
	codec_leave(&codec);
}

static void code_firing(struct repetition *all, struct summary_firing *firing, size_t frames)
{
	struct codec codec = codec_enter_next(all);

	CODE_NUMBER(&codec, 1, firing->frame);
	code_text(&codec, 2, &firing->alert, false);
	code_text(&codec, 3, &firing->name, false);
	CODE_NUMBER(&codec, 4, firing->pid);
	code_real(&codec, 5, &firing->value);
	CODE_NUMBER(&codec, 6, firing->status);
	codec_leave(&codec);
	if (!codec.out && firing->status >= STATUS_COUNT)
		firing->status = PTOP_UNMONITORED;
	if (!codec.out && firing->frame >= frames)
		decoding_fail(codec.decoding, "an alert is outside its summary");
}

/* The lists and the flags, which one function can both read and write. */
static void code_lists(struct codec *codec, struct span_summary *summary)
{
	struct repetition all =
		codec_repeat(codec, TAG_COLUMN, summary->columns.len, MAX_SUMMARY_COLUMNS);

	for (size_t i = 0; i < all.count; i++)
		code_column(&all,
			    codec->out ? &summary->columns.items[i] : vec_push(&summary->columns),
			    summary->frames.len);
	all = codec_repeat(codec, TAG_FIRING, summary->firings.len, MAX_SUMMARY_FIRINGS);
	for (size_t i = 0; i < all.count; i++)
		code_firing(&all,
			    codec->out ? &summary->firings.items[i] : vec_push(&summary->firings),
			    summary->frames.len);
	CODE_FLAG(codec, TAG_NAMES_LEFT_OUT, summary->names_left_out);
	CODE_FLAG(codec, TAG_FIRINGS_LEFT_OUT, summary->firings_left_out);
}

void summary_encode(bytes *out, const struct span_summary *summary, uint64_t time_ns)
{
	struct codec codec = { .out = out };
	struct repetition names = { .rest = codec, .tag = TAG_NAME };
	struct span_summary own = *summary;

	put_number_field(out, TAG_FRAMES, summary->frames.len);
	put_times(out, summary, time_ns / NS_PER_MS);
	code_lists(&codec, &own);
	for (struct summary_name *name = summary->names; name; name = name->hh.next)
		code_name_that_ran(&names, name->name, &name->frames);
}

bool summary_decode(struct span_summary *summary, struct span message, uint64_t time_ns,
		    struct decoding *decoding)
{
	struct codec codec = { .in = message, .decoding = decoding };
	uint64_t count = find_field(message, TAG_FRAMES).number;

	decoding->fault = NULL;
	codec_leave(&codec);
	if (!count || count > SUMMARY_FRAMES ||
	    !read_times(summary, message, (size_t)count, time_ns / NS_PER_MS))
		return decoding_fail(decoding, "a summary's times are malformed");
	code_lists(&codec, summary);
	struct repetition names = codec_repeat(&codec, TAG_NAME, 0, MAX_SUMMARY_NAMES);

	for (size_t i = 0; i < names.count; i++) {
		char name[TASK_NAME_SIZE];
		unsigned frames = 0;

		code_name_that_ran(&names, name, &frames);
		summary_add_name(summary, name)->frames = frames;
	}
	return !decoding->fault;
}

static bool read_record(struct byte_store *store, const struct record_header *record,
			struct span_summary *summary)
{
	struct compressor compressor = { 0 };
	struct decoding decoding = { 0 };
	bytes packed = { 0 }, plain = { 0 };
	bool sound =
		MAX(record->packed_size, record->plain_size) <= MAX_SUMMARY_BYTES &&
		byte_store_read(store, record->offset + RECORD_HEADER_SIZE,
				vec_extend(&packed, record->packed_size), record->packed_size) &&
		compressor_unpack(&compressor, vec_extend(&plain, record->plain_size),
				  record->plain_size, span_of(&packed)) &&
		summary_decode(summary, span_of(&plain), record->time_ns, &decoding);

	vec_free(&packed);
	vec_free(&plain);
	decoding_done(&decoding);
	compressor_done(&compressor);
	if (!sound)
		summary_clear(summary);
	return sound;
}

/*
 * Returns an offset shortly before the first record with this number. Frames are of much the same
 * size, so interpolating reads fewer pages than bisecting, which matters when none is cached.
 */
static uint64_t offset_before(struct byte_store *store, uint64_t number)
{
	struct record_header low = { 0 }, high = { 0 }, found;

	vec_each(part, &store->parts) {
		if (!part->deleted && part->first.number < number && number <= part->last.number) {
			low = part->first;
			high = part->last;
		}
	}
	for (int i = 0; low.number && low.offset >= store->begin && i < MOST_GUESSES; i++) {
		if (number - low.number <= FRAMES_TO_WALK)
			return low.offset;
		double share = ((double)(number - low.number) - FRAMES_TO_WALK / 2.0) /
			       (double)(high.number - low.number);
		uint64_t guess =
			low.offset + (uint64_t)(share * (double)(high.offset - low.offset));

		if (!byte_store_find_record(store, guess, high.offset, &found) ||
		    found.number < low.number || found.number > high.number)
			break;
		*(found.number < number ? &low : &high) = found;
	}
	return byte_store_locate(store, BY_NUMBER, number, &found);
}

/* Finds the first summary record whose number is from `least` to `most`. */
static bool find_record(struct byte_store *store, uint64_t least, uint64_t most,
			struct record_header *record)
{
	for (uint64_t at = offset_before(store, least);
	     byte_store_find_record(store, at, store->end, record) && record->number <= most;
	     at = record_end(record))
		if (record->kind == RECORD_SUMMARY && record->number >= least)
			return true;
	return false;
}

bool summary_find(struct byte_store *store, uint64_t number, struct span_summary *summary,
		  uint64_t *end)
{
	struct record_header record;

	summary_clear(summary);
	*end = number + SUMMARY_FRAMES;
	/* Most summaries are full, so a reader that goes forwards need not walk over the frames. */
	if (find_record(store, *end, *end, &record) && read_record(store, &record, summary) &&
	    summary->frames.len == SUMMARY_FRAMES)
		return true;
	summary_clear(summary);
	if (!find_record(store, number + 1, *end, &record))
		return false;
	*end = record.number;
	if (!read_record(store, &record, summary))
		return false;
	if (record.number - number <= summary->frames.len)
		return true;
	*end -= summary->frames.len;
	summary_clear(summary);
	return false;
}
