/* Encodes frames as a recording's records. The caller writes the bytes to a file or to memory. */
#pragma once

#include "store/about.h"
#include "store/wire.h"

struct recorder;

struct recorder_options {
	size_t key_spacing; /* if not 0, the most bytes of frames between two keys */
	bool for_file;      /* pack thoroughly, and write small keys twice in case one is damaged */
	bool summaries;     /* write a summary after every few minutes of frames */
};

struct recorder *recorder_new(struct recorder_options options);
void recorder_free(struct recorder *recorder);

/*
 * Returns the records for a tick and the frame that the model has just made of it. They are valid
 * until the next call, and are empty if the frame exceeds the limits of the format.
 */
struct span recorder_add(struct recorder *recorder, const struct about *about,
			 const struct frame *frame, const struct tick *tick);

/* Returns the end record, by which a reader tells a finished recording from a truncated one. */
struct span recorder_end(struct recorder *recorder);

/* Makes the next frame start with a key, as it must once the earlier records are gone. */
void recorder_renew_key(struct recorder *recorder);
