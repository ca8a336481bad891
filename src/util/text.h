/* Byte strings. Letter case is ASCII's, whatever the locale. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "util/alloc.h"

static inline bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static inline char to_lower(char c)
{
	return (char)(c >= 'A' && c <= 'Z' ? c + ('a' - 'A') : c);
}

static inline bool is_alnum(char c)
{
	return is_digit(c) || (to_lower(c) >= 'a' && to_lower(c) <= 'z');
}

static inline bool is_space(char c)
{
	return c == ' ' || (c >= '\t' && c <= '\r');
}

bool text_iequal(const char *a, const char *b);
int text_icompare(const char *a, const char *b); /* orders as strcmp does */
__attribute__((nonnull)) bool text_icontains(const char *text, const char *part);

/* These return what follows the prefix, or NULL if the text does not start with it. */
const char *text_after(const char *text, const char *prefix);
const char *text_iafter(const char *text, const char *prefix);

/* Cuts white space from both ends, in place. */
char *text_trim(char *text);

/* Both truncate text that does not fit in the buffer. */
void text_copy(char *buffer, size_t size, const char *text);
void text_append(char *buffer, size_t size, const char *format, ...) PRINTF_LIKE(3, 4);

/* The bytes in a unit from K to T, which may be written as K, KB or KiB. Any other text gives 0. */
double text_size_unit(const char *unit);

/* These fail unless the whole text is the number. */
bool text_to_double(const char *text, double *number);
bool text_to_long(const char *text, long least, long most, long *number);
bool text_to_u64(const char *text, uint64_t *number); /* decimal, or hexadecimal after 0x */
