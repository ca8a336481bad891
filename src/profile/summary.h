/* From histograms of locations to a profile of functions. */
#pragma once

#include "profile/histogram.h"
#include "profile/result.h"
#include "profile/sample_source.h"

/* `facts` are for the same time as the histograms. */
struct profile *summarize(struct objects *objects, const struct stack_histogram *histograms,
			  size_t count, const struct sample_source_facts *facts,
			  uint64_t duration_ns);
