#include "view/time_series.h"

#include <sys/param.h>

#include "util/clock.h"

bool points_have_gap(const struct time_point *earlier, const struct time_point *later)
{
	return later->time_ms < earlier->time_ms ||
	       excess(point_start_ms(later), earlier->time_ms) > later->interval_ms;
}

static void merge(struct time_point *earlier, const struct time_point *later)
{
	struct time_point merged = *earlier;

	if (point_known(later) && (!point_known(earlier) ||
				   level_to_number(later->level) > level_to_number(earlier->level)))
		merged = *later;
	merged.time_ms = later->time_ms;
	merged.interval_ms = (uint32_t)MIN(later->time_ms - point_start_ms(earlier), UINT32_MAX);
	merged.fired = earlier->fired || later->fired;
	*earlier = merged;
}

/*
 * Merges neighbours until a quarter of the room is free. The shortest go first, so that the start
 * of a recording does not grow coarser than its end.
 */
static void make_room(struct time_series *series)
{
	struct time_point *points = series->points.items;

	for (uint64_t most_ms = 1; series->points.len > MAX_SERIES_POINTS / 4 * 3; most_ms *= 2) {
		bool any_pair = most_ms > UINT32_MAX;
		size_t kept = 0;

		for (size_t i = 0; i < series->points.len; i++) {
			struct time_point *point = &points[kept++], *next = &points[i + 1];

			*point = points[i];
			if (i + 1 == series->points.len)
				break;
			if (any_pair ||
			    (!points_have_gap(point, next) &&
			     (uint64_t)point->interval_ms + next->interval_ms <= most_ms)) {
				next->time_ms = MAX(next->time_ms, point->time_ms);
				merge(point, next);
				i++;
			}
		}
		series->points.len = kept;
	}
}

void time_series_add(struct time_series *series, uint64_t number, struct frame_span span,
		     struct summary_value value)
{
	if (series->points.len == MAX_SERIES_POINTS)
		make_room(series);
	*vec_push(&series->points) = (struct time_point){ number, span.time_ms, span.interval_ms,
							  value.level, value.status };
}

void time_series_add_firing(struct time_series *series, struct series_firing firing)
{
	struct time_point *point = &series->points.items[series->points.len - 1];

	point->fired = true;
	series->firings_left_out |= series->firings.len == MAX_SERIES_FIRINGS;
	if (series->firings.len == MAX_SERIES_FIRINGS)
		return;
	firing.number = point->number;
	firing.time_ms = point->time_ms;
	firing.alert = xstrdup(firing.alert);
	firing.name = xstrdup(firing.name);
	*vec_push(&series->firings) = firing;
}

size_t time_series_index(const struct time_series *series, uint64_t number)
{
	size_t low = 0, high = series->points.len;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (series->points.items[middle].number < number)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

void time_series_drop_before(struct time_series *series, uint64_t number)
{
	size_t points = time_series_index(series, number), kept = 0;

	if (!points)
		return;
	series->points.len -= points;
	memmove(series->points.items, series->points.items + points,
		series->points.len * sizeof(*series->points.items));
	vec_each(firing, &series->firings) {
		if (firing->number >= number) {
			series->firings.items[kept++] = *firing;
			continue;
		}
		free(firing->alert);
		free(firing->name);
	}
	series->firings.len = kept;
}

void time_series_clear(struct time_series *series)
{
	time_series_drop_before(series, UINT64_MAX);
	vec_free(&series->points);
	vec_free(&series->firings);
	series->firings_left_out = false;
}

static void add_to_bucket(struct time_bucket *bucket, const struct time_point *point)
{
	float number = level_to_number(point->level);

	bucket->fired |= point->fired;
	if (bucket->number && !(point_known(point) &&
				(!status_has_number(bucket->status) || number > bucket->highest)))
		return;
	bucket->number = point->number;
	bucket->highest = number;
	bucket->status = (enum ptop_status)point->status;
}

void time_series_divide(const struct time_series *series, uint64_t from_ms, uint64_t to_ms,
			struct time_bucket *buckets, size_t count)
{
	double scale = (double)count / (double)MAX(excess(to_ms, from_ms), 1);

	memset(buckets, 0, count * sizeof(*buckets));
	vec_each(point, &series->points) {
		if (point->time_ms <= from_ms || point_start_ms(point) > to_ms)
			continue;
		/* A frame has the bucket of its middle, and any other whose middle it covers. */
		double start = ((double)point_start_ms(point) - (double)from_ms) * scale;
		double end = (double)(point->time_ms - from_ms) * scale, middle = (start + end) / 2;
		size_t first = (size_t)MAX(MIN(start + 0.5, middle), 0);
		double last = MAX(end - 0.5, middle);

		for (size_t i = first; i < count && (double)i <= last; i++)
			add_to_bucket(&buckets[i], point);
	}
}

const struct time_point *time_series_next_fired(const struct time_series *series, uint64_t number)
{
	for (size_t i = time_series_index(series, number + 1); i < series->points.len; i++)
		if (series->points.items[i].fired)
			return &series->points.items[i];
	return NULL;
}
