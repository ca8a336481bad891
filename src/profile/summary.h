/* From tallies of places to a profile of functions. */
#pragma once

#include "profile/result.h"
#include "profile/sample_feed.h"
#include "profile/tally.h"

/* `facts` are for the same time as the tallies. */
struct profile *summarize(struct objects *objects, const struct stack_tally *tallies, size_t count,
			  const struct sample_feed_facts *facts, uint64_t duration_ns);
