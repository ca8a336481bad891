/* What a row's figures suggest, in plain words. */
#pragma once

#include "view/datum.h"

/* Returns the row's worst alert. */
enum alert verdict_write(char *text, size_t size, const struct frame *frame, const struct row *row);
