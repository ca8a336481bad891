/* Prints a profile as a table, as JSON or as folded stacks. */
#pragma once

#include <stdio.h>

#include "profile/result.h"

void profile_print_table(FILE *out, const struct profile *profile);
void profile_print_json(FILE *out, const struct profile *profile, bool with_callers);

/* Prints a line for each stack, outermost function first, as flame-graph tools expect. */
void profile_print_folded(FILE *out, const struct profile *profile);

/* Prints a flame graph that needs no other file. The title may be untrusted text. */
void profile_print_svg(FILE *out, const struct profile *profile, const char *title);

/* Prints each note on a line of its own, after the prefix. */
void profile_print_notes(FILE *out, const struct profile *profile, const char *prefix);
