#include "view/peaks.h"

#include <math.h>
#include <sys/param.h>

#define MOST_SAMPLES 4096

/* A peak must rise above the quiet level by the largest of these three. */
#define TIMES_THE_NOISE 14
#define SHARE_OF_THE_RANGE 0.1F
#define SHARE_OF_THE_QUIET_LEVEL 0.2F

typedef VEC(float) float_list;

struct search {
	const struct time_point *points;
	size_t count;
	uint64_t from_ms, to_ms;
	float quiet;
};

static bool counts(const struct search *search, size_t index)
{
	const struct time_point *point = &search->points[index];

	return point_known(point) && point->time_ms >= search->from_ms &&
	       point->time_ms <= search->to_ms;
}

static float value_at(const struct search *search, size_t index)
{
	return level_to_number(search->points[index].level);
}

static int compare_floats(const void *a, const void *b)
{
	return ORDER(*(const float *)a, *(const float *)b);
}

/* Frees the list. */
static float take_quantile(float_list *list, size_t divisor)
{
	vec_sort(list, compare_floats);
	float found = list->len ? list->items[(list->len - 1) / divisor] : 0;

	vec_free(list);
	return found;
}

/*
 * Sets the quiet level, which a tenth of the points are below, and returns the least value of a
 * peak. The noise is the lower quartile of the changes between neighbours, which a few steps and
 * spikes leave as it is.
 */
static float find_threshold(struct search *search)
{
	float_list values = { 0 }, changes = { 0 };
	float highest = -HUGE_VALF, previous = 0;
	size_t known = 0, seen = 0;

	for (size_t i = 0; i < search->count; i++)
		known += counts(search, i);
	for (size_t i = 0, stride = known / MOST_SAMPLES + 1; i < search->count; i++) {
		if (!counts(search, i))
			continue;
		float value = value_at(search, i);

		if (seen % stride == 0)
			*vec_push(&values) = value;
		if (seen % stride == 0 && seen)
			*vec_push(&changes) = fabsf(value - previous);
		highest = MAX(highest, value);
		previous = value;
		seen++;
	}
	search->quiet = take_quantile(&values, 10);
	float range = highest - search->quiet;
	float noise = TIMES_THE_NOISE * take_quantile(&changes, 4);

	/* A recording that is mostly one burst has the burst's noise, and is still a peak. */
	if (range > 2 * fabsf(search->quiet))
		noise = fminf(noise, range / 2);
	return search->quiet + fmaxf(fmaxf(noise, SHARE_OF_THE_RANGE * range),
				     SHARE_OF_THE_QUIET_LEVEL * fabsf(search->quiet));
}

static bool continues(const struct search *search, size_t earlier, size_t outer, float half)
{
	return counts(search, outer) && value_at(search, outer) > half &&
	       !points_have_gap(&search->points[earlier], &search->points[earlier + 1]);
}

/* Widens the peak on both sides in turn, so that a higher point nearby ends the work early. */
static bool widen(const struct search *search, struct peak *peak)
{
	float half = search->quiet / 2 + peak->value / 2;

	for (bool left = true, right = true; left || right;) {
		left = left && peak->first &&
		       continues(search, peak->first - 1, peak->first - 1, half);
		if (left && value_at(search, --peak->first) >= peak->value)
			return false;
		right = right && peak->last + 1 < search->count &&
			continues(search, peak->last, peak->last + 1, half);
		if (right && value_at(search, ++peak->last) > peak->value)
			return false;
	}
	return true;
}

static int highest_first(const void *left, const void *right)
{
	const struct peak *a = left, *b = right;

	return a->value != b->value ? ORDER(b->value, a->value) : ORDER(a->top, b->top);
}

peak_list peaks_find(const struct time_series *series, uint64_t from_ms, uint64_t to_ms,
		     size_t most)
{
	struct search search = { series->points.items, series->points.len, from_ms, to_ms };
	float threshold = find_threshold(&search);
	peak_list peaks = { 0 };

	for (size_t i = 0; i < search.count; i++) {
		struct peak peak = { i, i, i, value_at(&search, i) };

		if (peak.value <= threshold || !counts(&search, i) || !widen(&search, &peak))
			continue;
		*vec_push(&peaks) = peak;
		i = peak.last;
	}
	vec_sort(&peaks, highest_first);
	peaks.len = MIN(peaks.len, most);
	return peaks;
}
