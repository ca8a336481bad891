/* Splits a change in wall time into its causes. */
#pragma once

#include "compare/result.h"

/* Fills the side's `causes`, unless the CPU times are not whole. The result must be finished. */
void causes_find(const struct compare_result *result, struct side *side);
