/* A profile of the last few seconds, kept by a thread so that no call here ever waits. */
#pragma once

#include "profile/result.h"
#include "profile/sample_source.h"

struct live_profile;

/* Returns NULL only if no thread can start. live_profile_take reports a failure to sample. */
struct live_profile *live_profile_start(const struct sample_source_request *request,
					struct error *error);

/* Accepts NULL. */
void live_profile_stop(struct live_profile *live);

/* Has a profile ready just before this time, and before each refresh after it. */
void live_profile_set_refresh(struct live_profile *live, uint64_t due, uint64_t refresh_ns);

/*
 * This descriptor is readable when the first profile, new symbols or the end should be shown at
 * once.
 */
int live_profile_fd(const struct live_profile *live);

/* The newest profile, to free; or NULL. The error is empty unless the sampling is over. */
struct profile *live_profile_take(struct live_profile *live, struct error *error);
