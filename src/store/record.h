/* The framing of a recording: a signature, then records whose headers can be found by scanning. */
#pragma once

#include "store/byte_store.h"
#include "util/error.h"

#define RECORDING_VERSION 1
#define SIGNATURE_SIZE 12
#define RECORD_HEADER_SIZE 36

/* These numbers are part of the format. A reader skips records of any other type. */
enum record_type {
	RECORD_KEY = 1,
	RECORD_FRAME = 2,
	RECORD_END = 3,
	RECORD_REVISION = 4, /* of the key's list of cgroups */
	RECORD_SUMMARY = 10,
	RECORD_FIRINGS = 30,
	RECORD_PROFILE = 31,
};

struct record_header {
	uint8_t kind;
	uint16_t since_key; /* frames since the key that this frame refers to */
	uint32_t packed_size, plain_size;
	uint64_t number;  /* of the frame; for other kinds, of the next frame */
	uint64_t time_ns; /* since the epoch, but never running backwards */
	uint64_t offset;  /* where it was found */
};

void signature_put(bytes *out);
bool signature_check(struct span start, struct error *error);

/* Whether it has one bad byte, or is what remains when a file is emptied under its writer. */
bool signature_is_spoilt(struct span start);

/* Whether it is sound, but of a version that this ptop cannot read. */
bool signature_is_newer(struct span start);

/* A signature comes before the first record of each of several recordings that were joined. */
bool byte_store_has_signature_before(struct byte_store *store, const struct record_header *record);

void record_write_header(uint8_t *header, const struct record_header *record);

/* Finds the first valid header that starts in [from, before). The payload is not checked. */
bool byte_store_find_record(struct byte_store *store, uint64_t from, uint64_t before,
			    struct record_header *record);

static inline uint64_t record_end(const struct record_header *record)
{
	return record->offset + RECORD_HEADER_SIZE + record->packed_size;
}

static inline bool record_is_of_alerts(const struct record_header *record)
{
	return record->kind == RECORD_FIRINGS || record->kind == RECORD_PROFILE;
}

enum record_order {
	BY_NUMBER,
	BY_TIME
};

/*
 * Bisects the store. Returns an offset after the headers of all complete records whose number or
 * time is less than `target`, and puts the last of those in `below`. Times rise only within a part,
 * so a search by time keeps to the part that byte_store_part_of_time gives.
 */
uint64_t byte_store_locate(struct byte_store *store, enum record_order order, uint64_t target,
			   struct record_header *below);
