/* What a row's figures suggest, in plain words. */
#pragma once

#include "view/datum.h"

#define VERDICT_SIZE 512

/* Printed frames have verdicts only on the time screen. */
static inline bool verdict_is_printed(const struct plan *plan)
{
	return plan->screen && !strcmp(plan->screen, TIME_SCREEN);
}

/* Returns the row's worst alert. */
enum alert verdict_write(char *text, size_t size, const struct frame *frame, const struct row *row);
