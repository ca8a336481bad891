/* A profile in print. */
#pragma once

#include <stdio.h>

#include "profile/result.h"

void profile_print_table(FILE *out, const struct profile *profile);
void profile_print_json(FILE *out, const struct profile *profile, bool with_callers);

/* A line for each stack, outermost first, as flame-graph tools read them. */
void profile_print_folded(FILE *out, const struct profile *profile);

/* Each on a line of its own, after the prefix. */
void profile_print_notes(FILE *out, const struct profile *profile, const char *prefix);
