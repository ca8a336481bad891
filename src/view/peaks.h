/* Finds the moments that stand out in a time series. */
#pragma once

#include "view/time_series.h"

#define USUAL_PEAKS 20

/* The indexes of its points. It lasts for as long as it is above half of its height. */
struct peak {
	size_t first, top, last;
	float value;
};

typedef VEC(struct peak) peak_list;

/* Returns the `most` highest peaks of the points that end in a span of time, the highest first. */
peak_list peaks_find(const struct time_series *series, uint64_t from_ms, uint64_t to_ms,
		     size_t most);
