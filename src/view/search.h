/* Matches what the user typed. Letter case is ignored, and a|b matches either a or b. */
#pragma once

#include "model/frame.h"

struct match {
	const char *start; /* NULL if there is none */
	size_t length;
};

/* Finds the first of the terms that the text contains. The text may be NULL. */
struct match search_text(const char *text, const char *terms);

/* Whether one of the terms is the row's id or, with `or_its_start`, its first digits. */
bool search_id(const struct row *row, const char *terms, bool or_its_start);

/* Whether a term is the row's id, or is in its name or its command line. */
bool row_matches(const struct row *row, const char *terms);
