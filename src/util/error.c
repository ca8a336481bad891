#include "util/error.h"

#include <stdarg.h>
#include <stdio.h>

#include "util/text.h"

void error_set(struct error *error, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(error->text, sizeof(error->text), format, args);
	va_end(args);
}

void error_prefix(struct error *error, const char *format, ...)
{
	struct error cause = *error;
	va_list args;

	va_start(args, format);
	vsnprintf(error->text, sizeof(error->text), format, args);
	va_end(args);
	text_append(error->text, sizeof(error->text), "%s", cause.text);
}
