/* Parses and formats times and durations for people. Times of day are local. */
#pragma once

#include <stdint.h>

#include "util/error.h"

#define MOMENT_SIZE 40
#define SECONDS_PER_DAY 86400

/* A typed time is resolved against these, which are in nanoseconds since the epoch. */
struct moments {
	uint64_t first_ns, last_ns;
	uint64_t now_ns;   /* what + and - count from */
	uint64_t since_ns; /* A time with no date is looked for from here on; it may be 0. */
};

/* Accepts 14:05, 14:05:30, 2026-03-01 14:05, -5m, +1h30m, 90, 1798189471, start and end. */
bool parse_moment(const char *text, struct moments known, uint64_t *time_ns, struct error *error);

void format_moment(char text[MOMENT_SIZE], uint64_t time_ns, bool with_date);

/* Writes "0.4s", "42s", "5m07s" or "3h02m". */
void format_duration(char text[MOMENT_SIZE], uint64_t ns);
