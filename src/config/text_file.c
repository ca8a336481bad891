#include "config/text_file.h"

#include <errno.h>
#include <iconv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/text.h"
#include "util/utf8.h"

#define UTF8_BOM "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"

/*
 * Windows saves UTF-16 as "Unicode", and PowerShell's > writes it. Half a surrogate pair becomes
 * U+FFFD, and an odd byte at the end is dropped. Returns NULL if iconv lacks UTF-16.
 */
static char *from_utf16(char *bytes, size_t *length)
{
	iconv_t converter = iconv_open("UTF-8", "UTF-16");

	if ((intptr_t)converter == -1)
		return NULL;
	/* Two bytes of UTF-16 make at most three of UTF-8, so the output cannot run out. */
	size_t left = *length, room = 2 * left;
	char *text = xcalloc(room, 1), *out = text;

	while (iconv(converter, &bytes, &left, &out, &room) == (size_t)-1 && left >= 2) {
		out = stpcpy(out, UTF8_REPLACEMENT_TEXT);
		room -= strlen(UTF8_REPLACEMENT_TEXT);
		bytes += 2;
		left -= 2;
	}
	iconv_close(converter);
	*length = (size_t)(out - text);
	return text;
}

/* Byte-order marks also turn up inside joined files, and no-break spaces in pasted ones. */
static void drop_boms_and_no_break_spaces(char *text)
{
	char *out = text;

	while (*text) {
		if (*text == UTF8_BOM[0] && text_after(text, UTF8_BOM)) {
			text += strlen(UTF8_BOM);
		} else if (*text == NO_BREAK_SPACE[0] && text_after(text, NO_BREAK_SPACE)) {
			text += strlen(NO_BREAK_SPACE);
			*out++ = ' ';
		} else {
			*out++ = *text++;
		}
	}
	*out = '\0';
}

static char *decode(char *bytes, size_t length, const char *path, struct error *error)
{
	char *text = bytes;

	if (text_after(bytes, "\xff\xfe") || text_after(bytes, "\xfe\xff")) {
		text = from_utf16(bytes, &length);
		free(bytes);
	}
	if (!text) {
		error_set(error, "%s: this system cannot convert UTF-16 (save it as UTF-8)", path);
		errno = EILSEQ;
		return NULL;
	}
	if (strlen(text) == length) {
		drop_boms_and_no_break_spaces(text);
		return text;
	}
	int line = 1;

	for (const char *at = text; *at; at++)
		line += *at == '\n';
	free(text);
	error_set(error, "%s:%d: a NUL byte: this is not a text file (save it as UTF-8)", path,
		  line);
	errno = EILSEQ;
	return NULL;
}

char *text_file_load(const char *path, struct error *error)
{
	FILE *file = fopen(path, "re");
	int cause = errno;

	if (file) {
		char *bytes = xcalloc(CONFIG_MAX_BYTES + 2, 1);
		size_t length = fread(bytes, 1, CONFIG_MAX_BYTES + 1, file);

		cause = ferror(file) ? errno : length > CONFIG_MAX_BYTES ? EFBIG : 0;
		fclose(file);
		if (!cause)
			return decode(bytes, length, path, error);
		free(bytes);
	}
	if (cause == EFBIG)
		error_set(error, "%s: larger than the limit of 1 MiB (is it the right file?)",
			  path);
	else
		error_set(error, "%s: cannot read the configuration: %s", path, strerror(cause));
	errno = cause;
	return NULL;
}
