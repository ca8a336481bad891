#include "view/short_name.h"

#include <stdio.h>
#include <sys/param.h>

#include "util/text.h"
#include "util/utf8.h"

/* Returns the length of a piece whose brackets are part of a name, or else 1. */
static size_t piece_length(const char *at)
{
	static const char *const pieces[] = {
		"(anonymous namespace)",
		"operator()",
		"operator<=>",
		"operator<<",
		"operator>>",
		"operator->",
		"operator<",
		"operator>",
	};

	for (size_t i = 0; i < ARRAY_LEN(pieces); i++)
		if (text_after(at, pieces[i]))
			return strlen(pieces[i]);
	return 1;
}

/* Copies a C++ or Rust name up to its parameters, with nothing between its angle brackets. */
static void copy_outline(char text[FUNCTION_NAME_SIZE], const char *name)
{
	size_t length = 0;
	int nesting = 0;

	for (const char *at = name; *at;) {
		size_t piece = piece_length(at);

		if (piece == 1 && *at == '(' && !nesting && at != name)
			break;
		nesting -= piece == 1 && *at == '>' && nesting;
		if (!nesting && length + piece < FUNCTION_NAME_SIZE) {
			memcpy(text + length, at, piece);
			length += piece;
		}
		nesting += piece == 1 && *at == '<';
		at += piece;
	}
	text[length] = '\0';
	/* A bracket that never closes is no template's. */
	if (nesting)
		text_copy(text, FUNCTION_NAME_SIZE, name);
}

/* A name loses its parameters first, then its outer scopes, and then its leading underscores. */
void function_short_name(char text[FUNCTION_NAME_SIZE], const struct function *function, int room)
{
	const char *name = function->symbol, *offset = strrchr(name, '+');
	const char *start = text, *next;

	text_copy(text, FUNCTION_NAME_SIZE, name);
	if (display_width(text) <= room)
		return;
	if (!function->named) {
		int kept = offset ? MIN(room - (int)strlen(offset), (int)strcspn(name, ".+")) : -1;

		if (kept >= 0)
			snprintf(text, FUNCTION_NAME_SIZE, "%.*s%s", kept, name, offset);
		return;
	}
	copy_outline(text, name);
	while (display_width(start) > room && (next = strstr(start, "::")))
		start = next + 2;
	while (display_width(start) > MAX(room, 1) && *start == '_')
		start++;
	memmove(text, start, strlen(start) + 1);
}
