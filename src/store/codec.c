#include "store/codec.h"

#include <math.h>
#include <sys/param.h>
#include <uthash.h>

#include "store/bounds.h"

#define TEXT_TOO_LONG "a text is longer than the limit"

struct interned {
	UT_hash_handle hh;
	char text[];
};

bool decoding_fail(struct decoding *decoding, const char *fault)
{
	if (!decoding->fault)
		decoding->fault = fault;
	return false;
}

char *decoding_copy(struct decoding *decoding, struct span text)
{
	if (text.len > MAX_RECORDED_TEXT)
		decoding_fail(decoding, TEXT_TOO_LONG);
	return text.len && !decoding->fault ? xstrndup((const char *)text.at, text.len)
					    : xstrdup("");
}

const char *decoding_intern(struct decoding *decoding, struct span name)
{
	struct interned *found = NULL;

	if (name.len > MAX_RECORDED_NAME)
		decoding_fail(decoding, TEXT_TOO_LONG);
	if (!name.len || decoding->fault)
		return "";
	HASH_FIND(hh, decoding->names, name.at, name.len, found);
	if (found)
		return found->text;
	if (HASH_COUNT(decoding->names) == MAX_RECORDED_NAMES) {
		decoding_fail(decoding, "there are more names than the limit");
		return "";
	}
	found = xcalloc(1, sizeof(*found) + name.len + 1);
	memcpy(found->text, name.at, name.len);
	HASH_ADD_KEYPTR(hh, decoding->names, found->text, name.len, found);
	return found->text;
}

void decoding_done(struct decoding *decoding)
{
	struct interned *name = decoding->names;

	HASH_CLEAR(hh, decoding->names);
	for (struct interned *next; name; name = next) {
		next = name->hh.next;
		free(name);
	}
}

struct span text_span(const char *text, size_t limit)
{
	return (struct span){ (const uint8_t *)text, strnlen(text, limit) };
}

unsigned vocabulary_find(const struct vocabulary *vocabulary, struct span word)
{
	for (unsigned i = 0; i < vocabulary->count; i++)
		if (span_equal(word, text_span(vocabulary->words[i], MAX_RECORDED_NAME)))
			return i;
	return vocabulary->unknown;
}

uint64_t code_number(struct codec *codec, unsigned tag, uint64_t number)
{
	if (!codec->out)
		return find_field(codec->in, tag).number;
	if (number)
		put_number_field(codec->out, tag, number);
	return number;
}

void code_real(struct codec *codec, unsigned tag, double *number)
{
	uint64_t bits;

	memcpy(&bits, number, sizeof(bits));
	bits = code_number(codec, tag, bits);
	memcpy(number, &bits, sizeof(bits));
	if (!codec->out && !isfinite(*number))
		decoding_fail(codec->decoding, "a number is not finite");
}

static void put_text(struct codec *codec, unsigned tag, const char *text, size_t limit)
{
	put_bytes_field(codec->out, tag, text_span(text, limit));
}

unsigned code_word(struct codec *codec, unsigned tag, unsigned value,
		   const struct vocabulary *vocabulary)
{
	if (!codec->out) {
		struct span word = find_field(codec->in, tag).span;

		return word.at ? vocabulary_find(vocabulary, word) : vocabulary->usual;
	}
	if (value != vocabulary->usual)
		put_text(codec, tag, vocabulary->words[value], MAX_RECORDED_NAME);
	return value;
}

void code_set(struct codec *codec, unsigned tag, unsigned *set, const struct vocabulary *vocabulary)
{
	struct span rest = codec->in;
	struct wire_field field;

	for (unsigned i = 0; codec->out && i < vocabulary->count; i++)
		if (*set & 1U << i)
			put_text(codec, tag, vocabulary->words[i], MAX_RECORDED_NAME);
	while (take_field(&rest, tag, &field)) {
		unsigned value = vocabulary_find(vocabulary, field.span);

		*set |= value < vocabulary->count ? 1U << value : 0;
	}
}

void code_text(struct codec *codec, unsigned tag, char **text, bool may_be_null)
{
	struct span found = find_field(codec->in, tag).span;

	if (!codec->out)
		*text = found.at || !may_be_null ? decoding_copy(codec->decoding, found) : NULL;
	else if (*text && (**text || may_be_null))
		put_text(codec, tag, *text, MAX_RECORDED_TEXT);
}

void code_buffer(struct codec *codec, unsigned tag, char *buffer, size_t size)
{
	struct span found = find_field(codec->in, tag).span;
	size_t length = MIN(found.len, size - 1);

	if (codec->out) {
		if (*buffer)
			put_text(codec, tag, buffer, size);
		return;
	}
	if (length)
		memcpy(buffer, found.at, length);
	buffer[length] = '\0';
}

void code_name(struct codec *codec, unsigned tag, const char **name)
{
	if (!codec->out)
		*name = decoding_intern(codec->decoding, find_field(codec->in, tag).span);
	else if (*name)
		put_text(codec, tag, *name, MAX_RECORDED_NAME);
}

struct repetition codec_repeat(const struct codec *codec, unsigned tag, size_t count, size_t limit)
{
	if (!codec->out) {
		struct span rest = codec->in;
		struct wire_field field;

		count = 0;
		while (take_field(&rest, tag, &field))
			count++;
		if (count > limit)
			decoding_fail(codec->decoding, "a list is longer than the limit");
		count = codec->decoding->fault ? 0 : count;
	}
	return (struct repetition){ .rest = *codec, .tag = tag, .count = count };
}

struct codec codec_enter_next(struct repetition *repetition)
{
	struct codec inner = { .out = repetition->rest.out, .decoding = repetition->rest.decoding };
	struct wire_field field;

	if (inner.out)
		inner.opened = field_open(inner.out, repetition->tag);
	else if (take_field(&repetition->rest.in, repetition->tag, &field))
		inner.in = field.span;
	return inner;
}

struct codec codec_enter(const struct codec *codec, unsigned tag)
{
	return codec_enter_next(&(struct repetition){ .rest = *codec, .tag = tag });
}

void codec_leave(const struct codec *inner)
{
	if (inner->out)
		field_close(inner->out, inner->opened);
	else if (!message_is_whole(inner->in))
		decoding_fail(inner->decoding, "a message is malformed");
}
