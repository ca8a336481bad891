/* The payloads of the records of alerts. Neither refers to a key, so each can be read alone. */
#pragma once

#include "model/firing.h"
#include "store/codec.h"

void firings_encode(bytes *out, const struct fired *fired);
void kept_profile_encode(bytes *out, const struct kept_profile *profile);

/* These accept untrusted bytes, and append to `fired`. On failure they set `decoding->fault`. */
bool firings_decode(struct fired *fired, struct span message, struct decoding *decoding);
bool kept_profile_decode(struct fired *fired, struct span message, struct decoding *decoding);
