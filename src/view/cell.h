/* Formats numbers for people. A number's status shows in its text, so it needs no colour. */
#pragma once

#include "view/datum.h"

#define CELL_SIZE 40
#define ALERT_MARK_WIDTH 2
#define UNLIMITED_WIDTH (CELL_SIZE - 8)

struct cell {
	const char *text; /* NULL if the text is in `number` */
	char number[CELL_SIZE];
	enum ptop_status status;
	enum alert alert;
};

/* Numbers too long for `width` are shortened, as in 3.01G. */
struct cell cell_of(const struct frame *frame, const struct row *row, struct ref column, int width);
struct cell cell_of_value(struct value value, int decimals, int width);
struct cell cell_of_bytes(struct value value);

static inline const char *cell_text(const struct cell *cell)
{
	return cell->text ? cell->text : cell->number;
}

int column_decimals(const struct plan *plan, struct ref column);
bool column_has_alerts(const struct plan *plan, struct ref column);

/* Returns the sign that goes before an estimate, or the word that replaces an unknown. */
const char *status_mark(enum ptop_status status);
const char *status_meaning(enum ptop_status status);
const char *alert_mark(enum alert alert);

/* Returns ":u", ":k" or "". */
const char *mode_suffix(enum event_mode mode);

/* Writes a size in powers of 1024, as in 7.81G. */
void format_bytes(char text[CELL_SIZE], double size);

/* Writes 1234567 as 1,234,567. */
void format_grouped(char text[CELL_SIZE], uint64_t number);
