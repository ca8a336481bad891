/* Shell patterns with choices, the same on every C library. */
#pragma once

#include <stdbool.h>

/* As fnmatch, and as in ksh, @(A|B) is one of the choices and ?(A|B) is one of them or nothing. */
bool pattern_matches(const char *pattern, const char *text);
