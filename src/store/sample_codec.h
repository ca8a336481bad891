/*
 * Encodes a tick's samples and readings. Each number is split in two: a byte called its shape,
 * which gives its length in bits and how it is encoded, and the bits below its top one. Shapes
 * compress well, and low bits do not.
 */
#pragma once

#include "model/tick.h"
#include "store/bounds.h"
#include "store/codec.h"

/* Maps each recorded input to this release's enum input, or to INPUT_COUNT if it is unknown. */
struct input_order {
	unsigned inputs[MAX_RECORDED_INPUTS];
	size_t count;
};

void samples_encode(bytes *out, bytes *low_bits, const struct tick *tick, unsigned kept_inputs);

/* Adds the samples to a tick, which the caller has reset. */
bool samples_decode(struct tick *tick, struct span message, struct span low_bits,
		    const struct input_order *order, size_t max_samples, struct decoding *decoding);
