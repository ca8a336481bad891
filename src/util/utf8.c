#include "util/utf8.h"

#include <iconv.h>
#include <langinfo.h>
#include <pthread.h>
#include <string.h>
#include <wchar.h>

#define UTF8_MAX_BYTES 4
#define LAST_CHARACTER 0x10ffff

/*
 * mbrtowc would follow the locale, but JSON is UTF-8 under LANG=C too. glibc and musl both have
 * this conversion built in, so it needs no file. Threads must not use a converter at the same time.
 */
static uint32_t decode_multibyte(const char **text)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	static iconv_t converter;
	wchar_t character = 0;
	char *in = (char *)*text, *out = (char *)&character;
	size_t in_left = strnlen(in, UTF8_MAX_BYTES), out_left = sizeof(character);

	pthread_mutex_lock(&lock);
	if (!converter)
		converter = iconv_open("WCHAR_T", "UTF-8");
	if ((intptr_t)converter != -1)
		iconv(converter, &in, &in_left, &out, &out_left);
	pthread_mutex_unlock(&lock);
	/* glibc accepts codes beyond the end of Unicode. */
	bool valid = !out_left && character <= LAST_CHARACTER;

	*text = valid ? in : *text + 1;
	return valid ? (uint32_t)character : UTF8_REPLACEMENT;
}

uint32_t utf8_next(const char **text)
{
	return (unsigned char)**text < 0x80 ? (uint32_t) * (*text)++ : decode_multibyte(text);
}

bool utf8_is_control(uint32_t c)
{
	return c < 0x20 || (c >= 0x7f && c < 0xa0) || c == 0x61c || c == 0x200e || c == 0x200f ||
	       (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
}

void utf8_copy_printable(char *buffer, size_t size, const char *text)
{
	size_t length = 0;

	while (*text && length + UTF8_MAX_BYTES < size) {
		const char *start = text;
		uint32_t character = utf8_next(&text);

		if (character == UTF8_REPLACEMENT || utf8_is_control(character))
			buffer[length++] = '?';
		else
			while (start < text)
				buffer[length++] = *start++;
	}
	buffer[length] = '\0';
}

bool utf8_locale(void)
{
	return !strcmp(nl_langinfo(CODESET), "UTF-8");
}

uint32_t display_next_special(const char **text, int *cells)
{
	uint32_t character = utf8_next(text);

	*cells = 1;
	if (utf8_is_control(character))
		return '?';
	int width = wcwidth((wchar_t)character);

	if (width < 0 || character == UTF8_REPLACEMENT || !utf8_locale())
		return '?';
	*cells = width;
	return character;
}

int display_width(const char *text)
{
	int total = 0;

	for (int cells; *text; total += cells)
		display_next(&text, &cells);
	return total;
}

void display_print(FILE *out, const char *text)
{
	while (*text) {
		const char *start = text;
		int cells;

		if (display_next(&text, &cells) == '?')
			putc_unlocked('?', out);
		else
			while (start < text)
				putc_unlocked(*start++, out);
	}
}

size_t display_wrap(const char *text, int cells)
{
	const char *at = text;
	const char *last_space = NULL;

	while (*at) {
		const char *next = at;
		int width;

		if (*at == ' ' && at > text)
			last_space = at;
		display_next(&next, &width);
		cells -= width;
		if (cells < 0 && at > text)
			return (size_t)((last_space ? last_space : at) - text);
		at = next;
	}
	return (size_t)(at - text);
}
