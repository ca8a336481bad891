/*
 * Reads or writes the fields of one message, so that one function can describe both directions.
 * Writing gives back the value that it was given, and leaves out zeroes.
 */
#pragma once

#include "store/wire.h"

struct interned;

/* What the messages of a recording share while they are read. */
struct decoding {
	const char *fault;      /* the first thing that was wrong, or NULL */
	struct interned *names; /* these last until decoding_done */
};

struct codec {
	bytes *out; /* NULL when reading */
	struct span in;
	struct decoding *decoding;
	size_t opened;
};

/* The words that a recording stores for an enum's values. */
struct vocabulary {
	const char *const *words;
	unsigned count;
	unsigned usual;   /* the default, which is not written */
	unsigned unknown; /* the value of a word that this release does not know */
};

/* What a recording calls the values of ptop's enums. A word, once released, never changes. */
extern const struct vocabulary input_words, scope_words, status_words, mode_words, class_words,
	tool_words, comparison_words, totals_words;

#define CODE_NUMBER(codec, tag, lvalue) \
	((lvalue) = (__typeof__(lvalue))code_number(codec, tag, (uint64_t)(lvalue)))
#define CODE_FLAG(codec, tag, lvalue) ((lvalue) = code_number(codec, tag, lvalue) != 0)
#define CODE_WORD(codec, tag, lvalue, vocabulary) \
	((lvalue) = (__typeof__(lvalue))code_word(codec, tag, lvalue, vocabulary))

uint64_t code_number(struct codec *codec, unsigned tag, uint64_t number);
unsigned code_word(struct codec *codec, unsigned tag, unsigned value,
		   const struct vocabulary *vocabulary);
void code_real(struct codec *codec, unsigned tag, double *number);

/* Codes a bit set of enum values as a repeated word. */
void code_set(struct codec *codec, unsigned tag, unsigned *set,
	      const struct vocabulary *vocabulary);

/*
 * These differ in where they put the text that they read: in memory that the caller frees, in a
 * buffer, or in the interned names of the decoding.
 */
void code_text(struct codec *codec, unsigned tag, char **text, bool may_be_null);
void code_buffer(struct codec *codec, unsigned tag, char *buffer, size_t size);
void code_name(struct codec *codec, unsigned tag, const char **name);

/* Starts a nested message. When reading, it is the first one with that tag. */
struct codec codec_enter(const struct codec *codec, unsigned tag);
void codec_leave(const struct codec *inner);

/* A repeated message. If there are more than the limit, the count is 0 and a fault is set. */
struct repetition {
	struct codec rest;
	unsigned tag;
	size_t count;
};

struct repetition codec_repeat(const struct codec *codec, unsigned tag, size_t count, size_t limit);
struct codec codec_enter_next(struct repetition *repetition);

struct span text_span(const char *text, size_t limit);
unsigned vocabulary_find(const struct vocabulary *vocabulary, struct span word);

/* Notes the fault unless there is one already, and gives false. */
bool decoding_fail(struct decoding *decoding, const char *fault);
char *decoding_copy(struct decoding *decoding, struct span text);
const char *decoding_intern(struct decoding *decoding, struct span name);
void decoding_done(struct decoding *decoding);
