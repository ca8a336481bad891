/*
 * A tick's samples and readings in a recording. Each number is split into a shape, which
 * compresses well, and its low bits, which do not.
 */
#pragma once

#include "model/tick.h"
#include "store/bounds.h"
#include "store/codec.h"

/* Which of this release's inputs each recorded one is; INPUT_COUNT if it is none. */
struct input_order {
	unsigned inputs[MAX_RECORDED_INPUTS];
	size_t count;
};

void samples_encode(bytes *out, bytes *low_bits, const struct tick *tick);

/* Adds to a tick that has been reset. */
bool samples_decode(struct tick *tick, struct span message, struct span low_bits,
		    const struct input_order *order, size_t max_samples,
		    struct decoding *decoding);
