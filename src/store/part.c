#include "store/part.h"

#include <sys/param.h>

#include "util/clock.h"

#define WALKED_BYTES (4U << 20) /* this much of each part is searched header by header */
#define MIN_FRAME_BYTES 96

struct part *byte_store_part_at(const struct byte_store *store, uint64_t offset)
{
	size_t low = 0, high = store->parts.len;

	while (high - low > 1) {
		size_t middle = low + (high - low) / 2;

		if (store->parts.items[middle].begin <= offset)
			low = middle;
		else
			high = middle;
	}
	return high ? &store->parts.items[low] : NULL;
}

const struct part *byte_store_part_of_time(const struct byte_store *store, uint64_t time_ns)
{
	const struct part *holder = NULL, *next = NULL;

	vec_each(part, &store->parts) {
		if (part->deleted || part->last.time_ns < time_ns)
			continue;
		if (part->first.time_ns <= time_ns)
			holder = part;
		else if (!next || part->first.time_ns < next->first.time_ns)
			next = part;
	}
	return holder ? holder : next ? next : byte_store_part_at(store, UINT64_MAX);
}

struct part *byte_store_add_part(struct byte_store *store, uint64_t begin,
				 const struct record_header *first)
{
	struct part *before = byte_store_part_at(store, UINT64_MAX);
	struct part part = { .begin = begin, .end = store->end, .first = *first };

	if (before) {
		uint64_t next = before->last.number + (before->last.kind == RECORD_FRAME);

		before->end = begin;
		part.shift = next - first->number;
		part.continues = part.shift == before->shift;
		part.run = before->run + (first->number < next - before->shift);
		part.first.number = next;
	}
	part.last = part.first;
	*vec_push(&store->parts) = part;
	return &store->parts.items[store->parts.len - 1];
}

void byte_store_drop_old_parts(struct byte_store *store)
{
	struct part *parts = store->parts.items;
	size_t old = 0;

	while (old + 1 < store->parts.len && parts[old].end <= store->begin)
		free(parts[old++].file);
	store->parts.len -= old;
	if (old)
		memmove(parts, parts + old, store->parts.len * sizeof(*parts));
}

/*
 * Reading every header of a large file would take too long. Another recording counts from 1, so if
 * it starts within a leap that has room for fewer frames than this part has had, the number falls.
 */
static bool leap(struct byte_store *store, struct part *part)
{
	const struct record_header *last = &part->last;
	uint64_t walked = last->offset - part->begin;
	uint64_t frames = MIN(last->number - part->first.number, walked / MIN_FRAME_BYTES / 8);
	uint64_t landing = MAX(last->offset + frames * MIN_FRAME_BYTES, record_end(last));
	struct record_header found;

	if (walked < WALKED_BYTES || !byte_store_find_record(store, landing, store->end, &found) ||
	    record_end(&found) > store->end || found.number <= last->number ||
	    found.number - part->shift <= frames + 1 || found.time_ns <= last->time_ns)
		return false;
	part->last = found;
	return true;
}

/* If a record has lost bytes, as the last of a killed recorder may, the next starts inside it. */
static bool find_following(struct byte_store *store, const struct record_header *record,
			   struct record_header *next)
{
	uint64_t end = record_end(record);

	return byte_store_find_record(store, end, end + 1, next) ||
	       byte_store_find_record(store, record->offset + RECORD_HEADER_SIZE, store->end, next);
}

/* Moves the last part on by one whole record, or starts another part. False if there is none. */
static bool step(struct byte_store *store, struct part *part)
{
	struct record_header next = part->last;

	do {
		struct record_header torn = next;

		if (!find_following(store, &torn, &next))
			return false;
	} while (record_end(&next) > store->end && store->fd >= 0);
	if (record_end(&next) > store->end)
		return false;
	bool is_signed = next.kind != RECORD_FRAME && byte_store_has_signature_before(store, &next);

	if (!is_signed && next.number >= part->last.number) {
		part->last = next;
		return true;
	}
	/* The last record may only have seemed whole, because these bytes follow it. */
	if (record_end(&part->last) > next.offset && part->last.kind == RECORD_FRAME)
		part->last.kind = RECORD_KEY;
	next.number -= part->shift;
	byte_store_add_part(store, next.offset - (is_signed ? SIGNATURE_SIZE : 0), &next);
	return true;
}

void byte_store_find_joins(struct byte_store *store)
{
	struct record_header first;

	if (!store->parts.len) {
		if (!byte_store_find_record(store, store->begin, store->end, &first))
			return;
		byte_store_add_part(store, store->begin, &first);
	}
	byte_store_drop_old_parts(store);
	for (bool more = true; more;) {
		struct part *part = byte_store_part_at(store, UINT64_MAX);

		part->end = store->end;
		more = leap(store, part) || step(store, part);
	}
}

void byte_store_cut_after(struct byte_store *store, const struct record_header *record)
{
	struct part *part = byte_store_part_at(store, record->offset);

	store->end = record_end(record);
	store->cut = true;
	if (!part)
		return;
	part->end = store->end;
	part->last = *record;
	while (&store->parts.items[store->parts.len - 1] != part)
		free(store->parts.items[--store->parts.len].file);
}

bool clock_jumped(uint64_t before_ns, uint64_t after_ns, uint64_t interval_ns)
{
	return after_ns < before_ns || excess(after_ns - before_ns, interval_ns) > NS_PER_S;
}

bool byte_store_gap_before(const struct byte_store *store, size_t index, uint64_t delay_ns,
			   struct gap *gap)
{
	const struct part *part = &store->parts.items[index], *before = part;

	while (before > store->parts.items && (before == part || before->deleted))
		before--;
	*gap = (struct gap){ before->last.time_ns, part->first.time_ns };
	return before != part && !part->deleted &&
	       (before + 1 != part || !part->continues ||
		clock_jumped(gap->from_ns, gap->to_ns, 2 * delay_ns));
}
