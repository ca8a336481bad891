/* Turns frames into a recording's records. Where the bytes go is the caller's affair. */
#pragma once

#include "store/about.h"
#include "store/wire.h"

struct recorder;

struct recorder_options {
	size_t key_spacing; /* if set, a key follows that many bytes of frames at the latest */
	bool spare_keys;    /* small keys are written twice, against damage */
};

struct recorder *recorder_new(struct recorder_options options);
void recorder_free(struct recorder *recorder);

/*
 * The records for a frame that the model has just made of this tick. They last until the next
 * call, and are empty if the frame is past the format's limits.
 */
struct span recorder_add(struct recorder *recorder, const struct about *about,
			 const struct frame *frame, const struct tick *tick);

/* The record that tells a finished recording from one that was cut. */
struct span recorder_end(struct recorder *recorder);
