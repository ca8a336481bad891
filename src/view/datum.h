/* What a column holds for a row, before any formatting. */
#pragma once

#include "model/rollup.h"

enum datum_type {
	DATUM_NONE, /* the column does not apply to the row */
	DATUM_TEXT,
	DATUM_WHOLE, /* an id, a size or a count: `whole` is exact */
	DATUM_REAL,
};

struct datum {
	enum datum_type type;
	const char *text;
	uint64_t whole;
	struct value value; /* set for both DATUM_WHOLE and DATUM_REAL */
};

struct datum datum_of(const struct frame *frame, const struct row *row, struct ref column);

/* Returns whether a column holds measurements, which have a status, rather than a field. */
static inline bool column_is_measured(struct ref column)
{
	return column.kind > REF_FIELD;
}

static inline bool column_is_text(struct ref column)
{
	return column.kind == REF_FIELD && fields[column.index].is_text;
}

static inline bool column_is_command(struct ref column)
{
	return ref_equal(column, field_ref(FIELD_COMMAND)) ||
	       ref_equal(column, field_ref(FIELD_CMDLINE));
}
