/* A number that says how far it can be trusted. */
#pragma once

#include "counter/count.h"

struct value {
	double number; /* meaningless unless the status has a number */
	double coverage;
	enum ptop_status status;
};

static inline struct value value_of_count(const struct count *count, double scale)
{
	return (struct value){ (double)count->value * scale, count_coverage(count), count->status };
}

static inline struct value value_unknown(enum ptop_status status)
{
	return (struct value){ .status = status };
}

static inline bool value_known(struct value value)
{
	return status_has_number(value.status);
}
