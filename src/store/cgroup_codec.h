/* The list of cgroups in a recording: whole in a key, and in a frame as its changes since. */
#pragma once

#include "model/tick.h"
#include "store/codec.h"

void cgroups_encode(bytes *out, const struct tick *tick);

/* Both lists are messages that cgroups_encode wrote. */
void cgroups_encode_changes(bytes *out, struct span list, struct span base);

/* Appends to the tick's cgroups. `changes` may be empty. */
void cgroups_decode(struct tick *tick, struct span base, struct span changes, size_t limit,
		    struct decoding *decoding);
