/* One column's total in every frame of a recording, and the alerts that fired in them. */
#pragma once

#include "model/span_summary.h"

#define MAX_SERIES_POINTS ((size_t)1 << 20)
#define MAX_SERIES_FIRINGS 65536

/* One frame. In a very long series, neighbours are merged, and the highest stands for them. */
struct time_point {
	uint64_t number;  /* of the frame */
	uint64_t time_ms; /* when its interval ended */
	uint32_t interval_ms;
	uint16_t level;
	uint8_t status;
	bool fired;
};

struct series_firing {
	uint64_t number, time_ms; /* of its frame */
	char *alert, *name;
	pid_t pid;
	double value;
	uint8_t status;
};

/* A zeroed series is empty. Points are in the order of frames, in which times may go back. */
struct time_series {
	VEC(struct time_point) points;
	VEC(struct series_firing) firings;
	bool firings_left_out; /* there were more than the limit; their points still say so */
};

/* What one cell of a graph shows. */
struct time_bucket {
	uint64_t number; /* the frame with the highest value, or 0 if there is no frame */
	float highest;   /* meaningless unless `status` has a number */
	enum ptop_status status;
	bool fired;
};

void time_series_add(struct time_series *series, uint64_t number, struct frame_span span,
		     struct summary_value value);

/* The firing is that of the latest point. Its texts are copied. */
void time_series_add_firing(struct time_series *series, struct series_firing firing);
void time_series_drop_before(struct time_series *series, uint64_t number);
void time_series_clear(struct time_series *series);

/* Divides a span of time among `count` buckets. Each keeps its highest value, never a mean. */
void time_series_divide(const struct time_series *series, uint64_t from_ms, uint64_t to_ms,
			struct time_bucket *buckets, size_t count);

/* Returns the first point after frame `number` in which an alert fired, or NULL. */
const struct time_point *time_series_next_fired(const struct time_series *series, uint64_t number);

/* Returns the index of the first point whose frame is not before frame `number`. */
size_t time_series_index(const struct time_series *series, uint64_t number);

static inline uint64_t point_start_ms(const struct time_point *point)
{
	return point->time_ms - point->interval_ms;
}

static inline bool point_known(const struct time_point *point)
{
	return status_has_number((enum ptop_status)point->status);
}

/* Whether nothing was recorded for a while between two neighbours, or the clock was set back. */
bool points_have_gap(const struct time_point *earlier, const struct time_point *later);
