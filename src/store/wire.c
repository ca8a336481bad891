#include "store/wire.h"

#define MAX_VARINT_SIZE 10

enum wire_type {
	WIRE_VARINT = 0,
	WIRE_BYTES = 2,
	WIRE_TYPE_BITS = 3
};

void put_bytes(bytes *out, struct span span)
{
	if (span.len)
		memcpy(vec_extend(out, span.len), span.at, span.len);
}

static size_t write_varint(uint8_t *at, uint64_t number)
{
	size_t size = 0;

	for (; number >= 0x80; number >>= 7)
		at[size++] = (uint8_t)(number | 0x80);
	at[size++] = (uint8_t)number;
	return size;
}

void put_varint(bytes *out, uint64_t number)
{
	uint8_t *at = vec_extend(out, MAX_VARINT_SIZE);

	out->len -= MAX_VARINT_SIZE - write_varint(at, number);
}

void put_number_field(bytes *out, unsigned tag, uint64_t number)
{
	put_varint(out, tag << WIRE_TYPE_BITS | WIRE_VARINT);
	put_varint(out, number);
}

void put_bytes_field(bytes *out, unsigned tag, struct span span)
{
	put_varint(out, tag << WIRE_TYPE_BITS | WIRE_BYTES);
	put_varint(out, span.len);
	put_bytes(out, span);
}

size_t field_open(bytes *out, unsigned tag)
{
	put_varint(out, tag << WIRE_TYPE_BITS | WIRE_BYTES);
	return out->len;
}

void field_close(bytes *out, size_t opened)
{
	uint8_t length[MAX_VARINT_SIZE];
	size_t content = out->len - opened;
	size_t size = write_varint(length, content);

	vec_extend(out, size);
	memmove(out->items + opened + size, out->items + opened, content);
	memcpy(out->items + opened, length, size);
}

bool take_varint(struct span *in, uint64_t *number)
{
	*number = 0;
	for (size_t i = 0; i < in->len && i < MAX_VARINT_SIZE; i++) {
		*number |= (uint64_t)(in->at[i] & 0x7f) << (7 * i);
		if (in->at[i] < 0x80) {
			*in = (struct span){ in->at + i + 1, in->len - i - 1 };
			return true;
		}
	}
	return false;
}

bool take_bytes(struct span *in, uint64_t count, struct span *taken)
{
	if (count > in->len || !in->at)
		return false;
	*taken = (struct span){ in->at, (size_t)count };
	*in = (struct span){ in->at + count, in->len - (size_t)count };
	return true;
}

static bool take_any_field(struct span *in, struct wire_field *field)
{
	uint64_t key, number;

	if (!take_varint(in, &key) || !take_varint(in, &number))
		return false;
	uint64_t type = key & ((1U << WIRE_TYPE_BITS) - 1);

	*field = (struct wire_field){ .tag = key >> WIRE_TYPE_BITS,
				      .number = type == WIRE_VARINT ? number : 0 };
	return type == WIRE_VARINT || (type == WIRE_BYTES && take_bytes(in, number, &field->span));
}

bool take_field(struct span *in, unsigned tag, struct wire_field *field)
{
	while (take_any_field(in, field))
		if (field->tag == tag)
			return true;
	return false;
}

struct wire_field find_field(struct span message, unsigned tag)
{
	struct wire_field field;

	return take_field(&message, tag, &field) ? field : (struct wire_field){ 0 };
}

bool message_is_whole(struct span message)
{
	struct wire_field field;

	while (message.len)
		if (!take_any_field(&message, &field))
			return false;
	return true;
}
