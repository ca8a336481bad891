/* Prints a profile in each of its formats. */
#pragma once

#include <stdio.h>

#include "view/profile_rows.h"

void profile_print_table(FILE *out, const struct profile *profile,
			 const struct profile_layout *layout);
void profile_print_json(FILE *out, const struct profile *profile,
			const struct profile_layout *layout);

/* Prints a line for each stack, outermost function first, as flame-graph tools expect. */
void profile_print_folded(FILE *out, const struct profile *profile);

/* Prints a flame graph that needs no other file. The title may be untrusted text. */
void profile_print_svg(FILE *out, const struct profile *profile, const char *title);

/* Prints pprof's protocol buffer, uncompressed. */
void profile_print_pprof(FILE *out, const struct profile *profile);

/* Prints each note on a line of its own, after the prefix. */
void profile_print_notes(FILE *out, const struct profile *profile, const char *prefix);
