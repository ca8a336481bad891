/* Varints and messages of numbered fields, in the wire form of Protocol Buffers. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "util/vec.h"

typedef VEC(uint8_t) bytes;

struct span {
	const uint8_t *at;
	size_t len;
};

/* A field holds a number or bytes; the other reads as zero or empty. */
struct wire_field {
	uint64_t tag;
	uint64_t number;
	struct span span; /* `at` is NULL for a number, and for a field that is absent */
};

static inline struct span span_of(const bytes *all)
{
	return (struct span){ all->items, all->len };
}

static inline bool span_equal(struct span a, struct span b)
{
	return a.len == b.len && (!a.len || !memcmp(a.at, b.at, a.len));
}

/* Zigzag encoding maps a small difference of either sign to a small unsigned number. */
static inline uint64_t zigzag(uint64_t difference)
{
	return difference << 1 ^ -(difference >> 63);
}

static inline uint64_t unzigzag(uint64_t number)
{
	return number >> 1 ^ -(number & 1);
}

void put_bytes(bytes *out, struct span span);
void put_varint(bytes *out, uint64_t number);
void put_number_field(bytes *out, unsigned tag, uint64_t number);
void put_bytes_field(bytes *out, unsigned tag, struct span span);

/* What is put between these two calls becomes one field. */
size_t field_open(bytes *out, unsigned tag);
void field_close(bytes *out, size_t opened);

/* Each advances `in` past what it reads, and returns false at the end or on malformed input. */
bool take_varint(struct span *in, uint64_t *number);
bool take_bytes(struct span *in, uint64_t count, struct span *taken);
bool take_field(struct span *in, unsigned tag, struct wire_field *field);

/* Returns the first field with that tag, or a zeroed field if there is none. */
struct wire_field find_field(struct span message, unsigned tag);
bool message_is_whole(struct span message);
