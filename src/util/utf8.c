#include "util/utf8.h"

#include <langinfo.h>
#include <string.h>
#include <wchar.h>

uint32_t utf8_next(const char **text)
{
	static const uint32_t least[] = { 0, 0x80, 0x800, 0x10000 };
	const unsigned char *bytes = (const unsigned char *)(*text)++;
	uint32_t character = bytes[0];

	if (character < 0x80)
		return character;
	if (character < 0xc0 || character > 0xf4)
		return UTF8_REPLACEMENT;
	int more = 1 + (character >= 0xe0) + (character >= 0xf0);

	character &= 0x3fU >> more;
	for (int i = 1; i <= more; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return UTF8_REPLACEMENT;
		character = character << 6 | (bytes[i] & 0x3fU);
	}
	if (character < least[more] || character > 0x10ffff ||
	    (character >= 0xd800 && character <= 0xdfff))
		return UTF8_REPLACEMENT;
	*text += more;
	return character;
}

void utf8_put(FILE *out, uint32_t character)
{
	static const uint32_t lead[] = { 0, 0xc0, 0xe0, 0xf0 };
	int more = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);

	putc_unlocked((int)(lead[more] | character >> (6 * more)), out);
	while (more--)
		putc_unlocked((int)(0x80 | (character >> (6 * more) & 0x3f)), out);
}

bool utf8_is_control(uint32_t c)
{
	return c < 0x20 || (c >= 0x7f && c < 0xa0) || c == 0x61c || c == 0x200e || c == 0x200f ||
	       (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
}

bool utf8_locale(void)
{
	return !strcmp(nl_langinfo(CODESET), "UTF-8");
}

uint32_t display_next(const char **text, int *cells)
{
	uint32_t character = utf8_next(text);

	*cells = 1;
	if (utf8_is_control(character))
		return '?';
	if (character < 0x80)
		return character;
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
	int cells;

	while (*text)
		utf8_put(out, display_next(&text, &cells));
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
