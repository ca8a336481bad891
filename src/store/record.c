#include "store/record.h"

#include <sys/param.h>
#include <zlib.h>

#include "store/part.h"
#include "util/clock.h"

#define SCAN_SIZE 4096
#define LAST_LIKELY_VERSION 99

/* The offsets of a header's fields. */
enum {
	AT_KIND = 4,
	AT_ZERO = 5, /* so that no command line can look like a header */
	AT_SINCE_KEY = 6,
	AT_PACKED_SIZE = 8,
	AT_PLAIN_SIZE = 12,
	AT_NUMBER = 16,
	AT_TIME = 24,
	AT_CHECKSUM = 32,
};

/* As in PNG, these bytes reveal a transfer that changed line ends or dropped the eighth bit. */
static const uint8_t magic[8] = { 0x89, 'P', 'T', 'O', 'P', '\r', '\n', 0x1a };
static const uint8_t marker[4] = { 0xf7, 'P', 'T', 'R' };

static void store_le(uint8_t *at, uint64_t number, int size)
{
	for (int i = 0; i < size; i++)
		at[i] = (uint8_t)(number >> (8 * i));
}

static uint64_t load_le(const uint8_t *at, int size)
{
	uint64_t number = 0;

	for (int i = 0; i < size; i++)
		number |= (uint64_t)at[i] << (8 * i);
	return number;
}

void signature_put(bytes *out)
{
	put_bytes(out, (struct span){ magic, sizeof(magic) });
	store_le(vec_extend(out, 4), RECORDING_VERSION, 4);
}

bool signature_is_spoilt(struct span start)
{
	static const uint8_t hole[SIGNATURE_SIZE];
	size_t wrong = 0;

	if (start.len < SIGNATURE_SIZE)
		return false;
	for (size_t i = 0; i < sizeof(magic); i++)
		wrong += start.at[i] != magic[i];
	return wrong == 1 ||
	       (!wrong && load_le(start.at + sizeof(magic), 4) > LAST_LIKELY_VERSION) ||
	       !memcmp(start.at, hole, sizeof(hole)) || !memcmp(start.at, marker, sizeof(marker));
}

bool signature_check(struct span start, struct error *error)
{
	if (!start.len)
		return fail(error, "it is empty (`ptop record` makes recordings)");
	if (start.len < SIGNATURE_SIZE || memcmp(start.at, magic, sizeof(magic)) != 0)
		return fail(error, "it is not a ptop recording (`ptop record` makes them; "
				   "over ssh, leave out -t)");
	unsigned version = (unsigned)load_le(start.at + sizeof(magic), 4);

	return version <= RECORDING_VERSION ||
	       fail(error,
		    "its format is version %u, newer than this ptop's %d (upgrade ptop to read it)",
		    version, RECORDING_VERSION);
}

bool signature_is_newer(struct span start)
{
	return start.len >= SIGNATURE_SIZE && !memcmp(start.at, magic, sizeof(magic)) &&
	       !signature_is_spoilt(start) &&
	       load_le(start.at + sizeof(magic), 4) > RECORDING_VERSION;
}

bool byte_store_has_signature_before(struct byte_store *store, const struct record_header *record)
{
	uint8_t start[SIGNATURE_SIZE];
	struct error ignored;

	return record->offset >= sizeof(start) &&
	       byte_store_read(store, record->offset - sizeof(start), start, sizeof(start)) &&
	       !memcmp(start, magic, sizeof(magic)) &&
	       signature_check((struct span){ start, sizeof(start) }, &ignored);
}

void record_write_header(uint8_t *header, const struct record_header *record)
{
	memcpy(header, marker, sizeof(marker));
	header[AT_KIND] = record->kind;
	header[AT_ZERO] = 0;
	store_le(header + AT_SINCE_KEY, record->since_key, 2);
	store_le(header + AT_PACKED_SIZE, record->packed_size, 4);
	store_le(header + AT_PLAIN_SIZE, record->plain_size, 4);
	store_le(header + AT_NUMBER, record->number, 8);
	store_le(header + AT_TIME, record->time_ns, 8);
	store_le(header + AT_CHECKSUM, crc32(0, header, AT_CHECKSUM), 4);
}

static bool read_header(const uint8_t *header, uint64_t offset, struct record_header *record)
{
	if (*header != *marker || memcmp(header, marker, sizeof(marker)) != 0 || header[AT_ZERO] ||
	    load_le(header + AT_CHECKSUM, 4) != crc32(0, header, AT_CHECKSUM))
		return false;
	*record = (struct record_header){
		.kind = header[AT_KIND],
		.since_key = (uint16_t)load_le(header + AT_SINCE_KEY, 2),
		.packed_size = (uint32_t)load_le(header + AT_PACKED_SIZE, 4),
		.plain_size = (uint32_t)load_le(header + AT_PLAIN_SIZE, 4),
		.number = load_le(header + AT_NUMBER, 8),
		.time_ns = load_le(header + AT_TIME, 8),
		.offset = offset,
	};
	/* These limits ensure that no sum or difference of two values overflows. */
	return record->number && record->number < INT64_MAX && record->time_ns < INT64_MAX;
}

static bool scan(struct byte_store *store, uint64_t from, uint64_t before,
		 struct record_header *record)
{
	uint8_t window[SCAN_SIZE + RECORD_HEADER_SIZE];

	/* The header is usually at `from`, so the first read tries only that offset. */
	for (uint64_t at = from, starts = 1; at < before;
	     at += starts, starts = MIN(before - at, SCAN_SIZE)) {
		if (!byte_store_read(store, at, window, (size_t)starts + RECORD_HEADER_SIZE - 1))
			continue;
		for (size_t i = 0; i < starts; i++)
			if (read_header(window + i, at + i, record))
				return true;
	}
	return false;
}

/* A record that another part cuts short will never be whole, so it is passed over. */
static bool scan_part(struct byte_store *store, const struct part *part, uint64_t from,
		      uint64_t before, struct record_header *record)
{
	bool is_last = part == &store->parts.items[store->parts.len - 1];

	if (!is_last)
		before = MIN(before, excess(part->end + 1, RECORD_HEADER_SIZE));
	for (; !part->deleted && scan(store, from, before, record); from = record->offset + 1) {
		record->number += part->shift;
		if (record->number && record->number < INT64_MAX &&
		    (is_last || record_end(record) <= part->end))
			return true;
	}
	return false;
}

bool byte_store_find_record(struct byte_store *store, uint64_t from, uint64_t before,
			    struct record_header *record)
{
	const struct part *part = byte_store_part_at(store, from);

	from = MAX(from, store->begin);
	before = MIN(before, excess(store->end + 1, RECORD_HEADER_SIZE));
	if (!part)
		return scan(store, from, before, record);
	for (; part < store->parts.items + store->parts.len && part->begin < before; part++)
		if (scan_part(store, part, MAX(from, part->begin), before, record))
			return true;
	return false;
}

uint64_t byte_store_locate(struct byte_store *store, enum record_order order, uint64_t target,
			   struct record_header *below)
{
	const struct part *part = order == BY_TIME ? byte_store_part_of_time(store, target) : NULL;
	uint64_t low = MAX(store->begin, part ? part->begin : 0);
	uint64_t high = part ? part->end : store->end;

	*below = (struct record_header){ 0 };
	while (low < high) {
		uint64_t middle = low + (high - low) / 2;
		struct record_header found;

		if (byte_store_find_record(store, middle, high, &found) &&
		    record_end(&found) <= store->end &&
		    (order == BY_TIME ? found.time_ns : found.number) < target) {
			*below = found;
			/* If the payload lost bytes, the next header starts before record_end. */
			low = found.offset + RECORD_HEADER_SIZE;
		} else {
			high = middle;
		}
	}
	return low;
}
