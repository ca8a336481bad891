#include "output/escape.h"

#include <inttypes.h>
#include <string.h>

#include "util/utf8.h"

enum control_style {
	CONTROL_AS_QUESTION_MARK,
	CONTROL_AS_CODE,
};

/* Writes the next character, and steps past it. */
static void put_next(FILE *out, const char **text, enum control_style style)
{
	const char *start = *text;
	uint32_t character = utf8_next(text);

	if (character == UTF8_REPLACEMENT)
		fputs_unlocked(UTF8_REPLACEMENT_TEXT, out);
	else if (!utf8_is_control(character))
		while (start < *text)
			putc_unlocked(*start++, out);
	else if (style == CONTROL_AS_CODE)
		fprintf(out, "\\u%04" PRIx32, character);
	else
		putc_unlocked('?', out);
}

void escape_csv(FILE *out, const char *text, const char *separator)
{
	const char *quote = strstr(text, separator) || strchr(text, '"') ? "\"" : "";
	char first = text[strspn(text, " ")];

	fputs_unlocked(quote, out);
	/* A spreadsheet would run such a cell as a formula. */
	if (first && strchr("=+-@", first))
		putc_unlocked('\'', out);
	while (*text) {
		if (*text == '"')
			putc_unlocked('"', out);
		put_next(out, &text, CONTROL_AS_QUESTION_MARK);
	}
	fputs_unlocked(quote, out);
}

static void put_with_backslashes(FILE *out, const char *text, enum control_style style)
{
	putc_unlocked('"', out);
	while (*text) {
		if (*text == '"' || *text == '\\')
			putc_unlocked('\\', out);
		put_next(out, &text, style);
	}
	putc_unlocked('"', out);
}

void escape_json(FILE *out, const char *text)
{
	put_with_backslashes(out, text, CONTROL_AS_CODE);
}

void escape_prometheus_label(FILE *out, const char *text)
{
	put_with_backslashes(out, text, CONTROL_AS_QUESTION_MARK);
}

void escape_xml(FILE *out, const char *text)
{
	while (*text) {
		const char *next = text;
		uint32_t character = utf8_next(&next);

		if (strchr("<>&\"'", *text)) {
			fprintf(out, "&#%d;", *text++);
		} else if (character == 0xfffe || character == 0xffff) { /* XML forbids these */
			fputs_unlocked(UTF8_REPLACEMENT_TEXT, out);
			text = next;
		} else {
			put_next(out, &text, CONTROL_AS_QUESTION_MARK);
		}
	}
}

void escape_folded(FILE *out, const char *text)
{
	while (*text) {
		if (*text == ';') {
			putc_unlocked(':', out);
			text++;
		} else {
			put_next(out, &text, CONTROL_AS_QUESTION_MARK);
		}
	}
}
