/* Shell patterns with choices, the same on every C library. */
#pragma once

#include <stdbool.h>

/* Matches as fnmatch does, with ksh's @(A|B) for one choice and ?(A|B) for one or none. */
bool pattern_matches(const char *pattern, const char *text);
