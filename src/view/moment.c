#include "view/moment.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/clock.h"
#include "util/text.h"

#define LEAST_EPOCH_SECONDS 1e9 /* a smaller bare number counts from the start */
#define MOST_SECONDS 9e9

static uint64_t to_ns(double seconds)
{
	return (uint64_t)(fmin(fmax(seconds, 0), MOST_SECONDS) * (double)NS_PER_S);
}

static bool parse_duration(const char *text, double *seconds)
{
	static const char units[] = "smhd";
	static const double sizes[] = { 1, 60, 3600, 86400 };

	*seconds = 0;
	do {
		char *end;

		if (!is_digit(*text) && *text != '.')
			return false;
		double amount = strtod(text, &end);
		const char *unit = *end ? strchr(units, to_lower(*end)) : units;

		if (end == text || !unit)
			return false;
		*seconds += amount * sizes[unit - units];
		text = end + (*end != '\0');
	} while (*text);
	return true;
}

/* A time with no date means its first occurrence in the frames, or the one nearest to them. */
static bool parse_clock(const char *text, struct moments known, uint64_t *time_ns)
{
	static const char *const forms[] = { "%H:%M:%S",          "%H:%M",
					     "%Y-%m-%d %H:%M:%S", "%Y-%m-%d %H:%M",
					     "%Y-%m-%dT%H:%M:%S", "%Y-%m-%dT%H:%M" };
	uint64_t since_ns = known.since_ns > known.first_ns ? known.since_ns : known.first_ns;
	time_t first = (time_t)(since_ns / NS_PER_S);
	time_t last = (time_t)(known.last_ns / NS_PER_S);

	for (size_t i = 0; i < ARRAY_LEN(forms); i++) {
		struct tm typed = { 0 };

		localtime_r(&first, &typed);
		typed.tm_sec = 0;
		typed.tm_isdst = -1;
		const char *end = strptime(text, forms[i], &typed);

		if (!end || *end)
			continue;
		struct tm next_day = typed;

		next_day.tm_mday++;
		time_t found = mktime(&typed), later = mktime(&next_day);

		if (!strchr(text, '-') && found < first && later - last < first - found)
			found = later;
		*time_ns = found > 0 && (double)found < MOST_SECONDS ? (uint64_t)found * NS_PER_S
								     : to_ns((double)found);
		return true;
	}
	return false;
}

bool parse_moment(const char *text, struct moments known, uint64_t *time_ns, struct error *error)
{
	bool relative = *text == '+' || *text == '-';
	double seconds;

	if (text_iequal(text, "start") || text_iequal(text, "end"))
		*time_ns = to_lower(*text) == 's' ? known.first_ns : known.last_ns;
	else if (!parse_duration(text + relative, &seconds))
		return parse_clock(text, known, time_ns) ||
		       fail(error,
			    "\"%.40s\" is not a time (write 14:05:30, 2026-03-01 14:05, -5m, +30s, "
			    "start or end)",
			    text);
	else if (*text == '-')
		*time_ns = excess(known.now_ns, to_ns(seconds));
	else if (relative || seconds < LEAST_EPOCH_SECONDS)
		*time_ns = (relative ? known.now_ns : known.first_ns) + to_ns(seconds);
	else /* A double may round an epoch time up past its frame, so take off 1 us. */
		*time_ns = to_ns(seconds) - 1000;
	return true;
}

void format_moment(char text[MOMENT_SIZE], uint64_t time_ns, bool with_date)
{
	time_t seconds = (time_t)(time_ns / NS_PER_S);
	struct tm local = { 0 };

	localtime_r(&seconds, &local);
	strftime(text, MOMENT_SIZE, with_date ? "%Y-%m-%d %H:%M:%S" : "%H:%M:%S", &local);
}

void format_duration(char text[MOMENT_SIZE], uint64_t ns)
{
	uint64_t seconds = (ns + NS_PER_S / 2) / NS_PER_S;

	if (seconds < 10)
		snprintf(text, MOMENT_SIZE, "%.1fs", ns_to_seconds(ns));
	else if (seconds < 60)
		snprintf(text, MOMENT_SIZE, "%" PRIu64 "s", seconds);
	else if (seconds < 3600)
		snprintf(text, MOMENT_SIZE, "%" PRIu64 "m%02" PRIu64 "s", seconds / 60,
			 seconds % 60);
	else
		snprintf(text, MOMENT_SIZE, "%" PRIu64 "h%02" PRIu64 "m", seconds / 3600,
			 seconds / 60 % 60);
}
