#include "config/text_file.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/text.h"
#include "util/utf8.h"

#define UTF8_BOM "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"

static uint32_t unit_at(const unsigned char *bytes, bool big_endian)
{
	return (uint32_t)bytes[!big_endian] << 8 | bytes[big_endian];
}

/* Windows saves UTF-16 as "Unicode", and PowerShell's > writes it. */
static char *from_utf16(const unsigned char *bytes, size_t *length)
{
	bool big_endian = bytes[0] == 0xfe;
	size_t size = *length;
	char *text = NULL;
	FILE *out = open_memstream(&text, length);

	if (!out)
		return NULL;
	for (size_t i = 2; i + 1 < size; i += 2) {
		uint32_t unit = unit_at(bytes + i, big_endian);

		if (unit >= 0xd800 && unit < 0xdc00 && i + 3 < size) {
			i += 2;
			unit = 0x10000 +
			       ((unit & 0x3ff) << 10 | (unit_at(bytes + i, big_endian) & 0x3ff));
		}
		utf8_put(out, unit);
	}
	fclose(out);
	return text;
}

/* Byte-order marks also turn up inside joined files, and no-break spaces in pasted ones. */
static void drop_invisibles(char *text)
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
		text = from_utf16((const unsigned char *)bytes, &length);
		free(bytes);
	}
	if (text && strlen(text) == length) {
		drop_invisibles(text);
		return text;
	}
	int line = 1;

	for (const char *at = text; at && *at; at++)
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
