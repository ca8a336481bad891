#include "store/keep.h"

#include <stdlib.h>
#include <string.h>

#include "util/clock.h"
#include "util/text.h"

#define LEAST_BYTES (1 << 20)
#define MOST 4e18

/* A lone m is a minute, and a lone M is a megabyte. */
static double seconds_in(const char *unit)
{
	static const struct {
		const char *name;
		double seconds;
	} units[] = { { "s", 1 }, { "min", 60 }, { "h", 3600 }, { "d", 86400 }, { "w", 604800 } };

	for (size_t i = 0; i < ARRAY_LEN(units); i++)
		if (text_iequal(strcmp(unit, "m") != 0 ? unit : "min", units[i].name))
			return units[i].seconds;
	return 0;
}

bool keep_parse(struct keep *keep, const char *text, struct error *error)
{
	const char *unit = text + strspn(text, "0123456789.");
	char *end;
	double amount = strtod(text, &end);
	bool is_number = end == unit && end != text;

	unit += *unit == ' ';
	double age_ns = amount * seconds_in(unit) * (double)NS_PER_S;
	double size = seconds_in(unit) > 0 ? 0 : amount * text_size_unit(unit);

	if (!is_number || !(age_ns >= (double)NS_PER_S || size >= LEAST_BYTES) ||
	    age_ns + size > MOST)
		return fail(error,
			    "--keep takes a size of at least 1M, such as 500M or 2G, or an age of "
			    "at least 1s, such as 90m, 12h or 7d, not \"%.40s\"",
			    text);
	if (size > 0)
		keep->bytes = (uint64_t)size;
	else
		keep->age_ns = (uint64_t)age_ns;
	return true;
}
