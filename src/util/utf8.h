/* Untrusted text on its way to a terminal or a UTF-8 file. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#define UTF8_REPLACEMENT 0xfffdU

/* Decodes one character and steps past it. An invalid byte gives UTF8_REPLACEMENT. */
uint32_t utf8_next(const char **text);
void utf8_put(FILE *out, uint32_t character);

/* Control characters, and those that reorder or break the text around them. */
bool utf8_is_control(uint32_t character);

/* Whether the locale's encoding is UTF-8. */
bool utf8_locale(void);

/* As utf8_next, with '?' for whatever this locale cannot show safely. */
uint32_t display_next(const char **text, int *cells);
int display_width(const char *text);
void display_print(FILE *out, const char *text);

/* The bytes of the longest run of whole words that fits; at least one character. */
size_t display_wrap(const char *text, int cells);
