/* A profile as bytes for a recording. It holds names, so that any machine can show it. */
#pragma once

#include "profile/result.h"
#include "store/wire.h"

/* Writes at most MAX_KEPT_PROFILE_BYTES. If that is too little, rare stacks lose their callers. */
void profile_store(bytes *out, const struct profile *profile);

/* Accepts untrusted bytes. Returns a profile to free, or NULL if they are malformed. */
struct profile *profile_load(struct span message);
