/* A plan in a recording: its events' attributes, its formulas as they were bound, its columns. */
#pragma once

#include "model/plan.h"
#include "store/codec.h"

void plan_encode(bytes *out, const struct plan *plan);

/* Never returns NULL. Unless it sets a fault, every reference in the plan is in range. */
struct plan *plan_decode(struct span message, struct decoding *decoding);
