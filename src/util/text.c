#include "util/text.h"

#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *text_after(const char *text, const char *prefix)
{
	size_t length = strlen(prefix);

	return strncmp(text, prefix, length) ? NULL : text + length;
}

const char *text_iafter(const char *text, const char *prefix)
{
	for (; *prefix; text++, prefix++)
		if (to_lower(*text) != to_lower(*prefix))
			return NULL;
	return text;
}

bool text_iequal(const char *a, const char *b)
{
	const char *rest = text_iafter(a, b);

	return rest && !*rest;
}

int text_icompare(const char *a, const char *b)
{
	for (; *a && to_lower(*a) == to_lower(*b); a++)
		b++;
	return (unsigned char)to_lower(*a) - (unsigned char)to_lower(*b);
}

bool text_icontains(const char *text, const char *part)
{
	do {
		if (text_iafter(text, part))
			return true;
	} while (*text++);
	return false;
}

char *text_trim(char *text)
{
	while (is_space(*text))
		text++;
	size_t length = strlen(text);

	while (length && is_space(text[length - 1]))
		text[--length] = '\0';
	return text;
}

void text_copy(char *buffer, size_t size, const char *text)
{
	size_t length = strnlen(text, size - 1);

	memmove(buffer, text, length);
	buffer[length] = '\0';
}

void text_append(char *buffer, size_t size, const char *format, ...)
{
	size_t used = strlen(buffer);
	va_list args;

	va_start(args, format);
	vsnprintf(buffer + used, size - used, format, args);
	va_end(args);
}

double text_size_unit(const char *unit)
{
	static const char letters[] = "kmgt";
	const char *letter = *unit ? strchr(letters, to_lower(*unit)) : NULL;

	if (!letter || (unit[1] && !text_iequal(unit + 1, "B") && !text_iequal(unit + 1, "iB")))
		return 0;
	return (double)(UINT64_C(1) << 10 * (letter - letters + 1));
}

bool text_to_double(const char *text, double *number)
{
	char *end;

	*number = strtod(text, &end);
	return end != text && !*end && isfinite(*number);
}

bool text_to_long(const char *text, long least, long most, long *number)
{
	char *end;

	errno = 0;
	*number = strtol(text, &end, 10);
	return end != text && !*end && !errno && *number >= least && *number <= most;
}

bool text_to_u64(const char *text, uint64_t *number)
{
	char *end;

	errno = 0;
	*number = strtoull(text, &end, text_iafter(text, "0x") ? 16 : 10);
	return is_digit(*text) && !*end && !errno;
}
