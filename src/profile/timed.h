/* A profile of a fixed length, taken by a thread so that the caller never has to wait. */
#pragma once

#include "profile/result.h"
#include "profile/sample_source.h"
#include "store/wire.h"

struct timed_profile;

struct timed_result {
	struct profile *profile; /* NULL after an error */
	bytes stored;            /* the same, as profile_store makes it */
	struct error error;
};

/* Returns NULL only if no thread can start. A failure to sample is in the result. */
struct timed_profile *timed_profile_start(const struct sample_source_request *request,
					  uint64_t duration_ns, struct error *error);

/* Ends the sampling early. The result then has the samples so far. */
void timed_profile_hurry(struct timed_profile *timed);

/* Gives the result, which the caller frees, if it is ready by the deadline. 0 never waits. */
bool timed_profile_take(struct timed_profile *timed, uint64_t deadline,
			struct timed_result *result);

/* It may still be running. */
void timed_profile_free(struct timed_profile *timed);
