/* Decodes untrusted text as UTF-8 in every locale, and makes it safe to show on a terminal. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#define UTF8_REPLACEMENT 0xfffdU
#define UTF8_REPLACEMENT_TEXT "\xef\xbf\xbd"

/* Decodes one character and steps past it. An invalid byte gives UTF8_REPLACEMENT. */
uint32_t utf8_next(const char **text);

/* Whether it is a control character, or one that reorders or breaks the text around it. */
bool utf8_is_control(uint32_t character);

/* Copies the whole characters that fit, with '?' for control characters and invalid bytes. */
void utf8_copy_printable(char *buffer, size_t size, const char *text);

/* Whether the locale's encoding is UTF-8. */
bool utf8_locale(void);

/* The part of display_next that is not inlined. */
uint32_t display_next_special(const char **text, int *cells);

/* These treat a character that this locale cannot show safely as '?'. Widths are in cells. */
static inline uint32_t display_next(const char **text, int *cells)
{
	unsigned char byte = (unsigned char)**text;

	if (byte < ' ' || byte > '~')
		return display_next_special(text, cells);
	++*text;
	*cells = 1;
	return byte;
}

int display_width(const char *text);
void display_print(FILE *out, const char *text);

/* Returns the length in bytes of the whole words that fit, or of at least one character. */
size_t display_wrap(const char *text, int cells);
