#include "model/statistics.h"

#include <math.h>

#include "util/vec.h"

#define Z_OF_80_PERCENT_POWER 0.8416
#define Z_OF_UPPER_QUARTILE 0.6745
#define OUTLIER_SCORE 3.5
#define MOST_ROUNDS_NEEDED 1e9

void moments_add(struct sample_moments *moments, double number)
{
	double step = number - moments->mean;

	moments->mean += step / (double)++moments->count;
	moments->squares += step * (number - moments->mean);
}

void moments_merge(struct sample_moments *moments, const struct sample_moments *more)
{
	if (!more->count)
		return;
	double step = more->mean - moments->mean;
	double share = (double)more->count / (double)(moments->count + more->count);

	moments->squares += more->squares + step * step * (double)moments->count * share;
	moments->mean += step * share;
	moments->count += more->count;
}

double moments_deviation(const struct sample_moments *moments)
{
	return moments->count < 2 ? (double)NAN
				  : sqrt(moments->squares / (double)(moments->count - 1));
}

double moments_half_width(const struct sample_moments *moments)
{
	double count = (double)moments->count;

	if (moments->count < 2)
		return (double)NAN;
	return student_critical(SIGNIFICANCE, count - 1) * moments_deviation(moments) / sqrt(count);
}

/* The regularized incomplete beta function, by Lentz's method on its continued fraction. */
static double incomplete_beta(double a, double b, double x)
{
	const double tiny = 1e-300;
	double fraction = 1, c = 1, d = 0;

	if (x <= 0)
		return 0;
	if (x > (a + 1) / (a + b + 2)) /* The fraction converges quickly only below this. */
		return 1 - incomplete_beta(b, a, 1 - x);
	for (int i = 1; i < 10000; i++) {
		double m = floor(i / 2.0);
		double term = i % 2 ? -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1))
				    : m * (b - m) * x / ((a + 2 * m - 1) * (a + 2 * m));

		d = 1 / (1 + term * d + tiny);
		c = 1 + term / c + tiny;
		fraction *= c * d;
		if (fabs(c * d - 1) < 1e-14)
			break;
	}
	return exp(a * log(x) + b * log1p(-x) + lgamma(a + b) - lgamma(a) - lgamma(b)) / a /
	       fraction;
}

double student_tails(double t, double degrees)
{
	return isnan(t) ? 1 : incomplete_beta(degrees / 2, 0.5, degrees / (degrees + t * t));
}

double student_critical(double chance, double degrees)
{
	double low = 0, high = 4;

	while (student_tails(high, degrees) > chance)
		high *= 2;
	for (int i = 0; i < 40; i++) {
		double middle = (low + high) / 2;

		*(student_tails(middle, degrees) > chance ? &low : &high) = middle;
	}
	return high;
}

static int rising(const void *a, const void *b)
{
	return ORDER(*(const double *)a, *(const double *)b);
}

void numbers_sort(double *numbers, size_t count)
{
	qsort(numbers, count, sizeof(*numbers), rising);
}

void holm_select(const double *chances, size_t count, bool *significant)
{
	if (!count)
		return;
	double *sorted = memcpy(xcalloc(count, sizeof(*sorted)), chances, count * sizeof(*sorted));
	double limit = -1;

	numbers_sort(sorted, count);
	for (size_t i = 0; i < count && sorted[i] <= SIGNIFICANCE / (double)(count - i); i++)
		limit = sorted[i];
	for (size_t i = 0; i < count; i++)
		significant[i] = chances[i] <= limit;
	free(sorted);
}

double sorted_quantile(const double *sorted, size_t count, double share)
{
	double place = share * (double)(count - 1);
	double below = sorted[(size_t)floor(place)], above = sorted[(size_t)ceil(place)];

	return below + (place - floor(place)) * (above - below);
}

size_t sorted_outliers(const double *sorted, size_t count)
{
	double median = sorted_quantile(sorted, count, 0.5);
	double *distances = xcalloc(count, sizeof(*distances));
	size_t outliers = 0;

	for (size_t i = 0; i < count; i++)
		distances[i] = fabs(sorted[i] - median);
	numbers_sort(distances, count);
	double deviation = sorted_quantile(distances, count, 0.5) / Z_OF_UPPER_QUARTILE;

	for (size_t i = 0; deviation > 0 && i < count; i++)
		outliers += distances[i] > OUTLIER_SCORE * deviation;
	free(distances);
	return outliers;
}

void drift_add(struct drift *drift, double number)
{
	double place = (double)drift->places.count;
	double step = place - drift->places.mean;

	moments_add(&drift->places, place);
	moments_add(&drift->numbers, number);
	drift->products += step * (number - drift->numbers.mean);
}

double drift_rise(const struct drift *drift)
{
	size_t count = drift->places.count;

	return count < 2 ? 0 : drift->products / drift->places.squares * (double)(count - 1);
}

double drift_chance(const struct drift *drift)
{
	if (drift->places.count < 3)
		return 1;
	double degrees = (double)drift->places.count - 2;
	double explained = drift->products * drift->products / drift->places.squares;

	return student_tails(
		sqrt(explained * degrees / fmax(drift->numbers.squares - explained, 0)), degrees);
}

const char *change_verdict_name(enum change_verdict verdict)
{
	static const char *const names[] = { [CHANGE_UNKNOWN] = "unknown",
					     [CHANGE_SAME] = "same",
					     [CHANGE_LOWER] = "lower",
					     [CHANGE_HIGHER] = "higher" };

	return names[verdict];
}

/*
 * A verdict comes when the interval leaves out "no change", or fits in the margin. This gives the
 * rounds that reach the nearer of those four times in five, if the mean and deviation stay as seen.
 */
static size_t rounds_to_settle(const struct sample_moments *steps, double margin)
{
	double room = fmax(fabs(steps->mean), margin - fabs(steps->mean));
	double rounds = (double)steps->count;

	if (steps->count < 2 || room <= 0)
		return 0;
	double noise = moments_deviation(steps) / room;

	while (rounds < MOST_ROUNDS_NEEDED &&
	       (student_critical(SIGNIFICANCE, rounds - 1) + Z_OF_80_PERCENT_POWER) * noise >
		       sqrt(rounds))
		rounds = ceil(rounds * 1.1);
	return rounds < MOST_ROUNDS_NEEDED ? (size_t)rounds : 0;
}

struct paired_change change_of(struct paired_runs runs)
{
	struct paired_change change = { (double)NAN, (double)NAN, (double)NAN };
	struct sample_moments steps = { 0 }, before = { 0 };

	for (size_t i = 0; i < runs.rounds; i++)
		runs.by_difference |= runs.before[i] <= 0 || runs.after[i] <= 0;
	for (size_t i = 0; i < runs.rounds; i++) {
		moments_add(&before, runs.before[i]);
		moments_add(&steps, runs.by_difference ? runs.after[i] - runs.before[i]
						       : log(runs.after[i] / runs.before[i]));
	}
	double half = moments_half_width(&steps);

	if (runs.rounds && !runs.by_difference) {
		change.ratio = exp(steps.mean);
		change.low = exp(steps.mean - half);
		change.high = exp(steps.mean + half);
	} else if (before.mean > 0) {
		change.ratio = 1 + steps.mean / before.mean;
		change.low = isnan(half) ? half : fmax(change.ratio - half / before.mean, 0);
		change.high = change.ratio + half / before.mean;
	}
	if ((change.low >= 1 - runs.margin && change.high <= 1 + runs.margin) ||
	    (steps.mean == 0 && half == 0))
		change.verdict = CHANGE_SAME;
	else if (fabs(steps.mean) > half)
		change.verdict = steps.mean > 0 ? CHANGE_HIGHER : CHANGE_LOWER;
	else
		change.rounds_needed = rounds_to_settle(
			&steps, runs.by_difference ? runs.margin * before.mean : runs.margin);
	return change;
}
