/* Means, Student's t, and what a series of paired runs says about a change. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* The share of intervals that may miss the truth. */
#define SIGNIFICANCE 0.05

/* A running mean and variance. A zeroed one is empty. */
struct sample_moments {
	size_t count;
	double mean, squares;
};

void moments_add(struct sample_moments *moments, double number);
void moments_merge(struct sample_moments *moments, const struct sample_moments *more);

/* Both are NaN for fewer than two numbers. */
double moments_deviation(const struct sample_moments *moments);
double moments_half_width(const struct sample_moments *moments); /* of the mean's 95% interval */

/* The chance that Student's t lies further from 0 than `t`, on either side. */
double student_tails(double t, double degrees);

/* The t whose two tails hold `chance`. */
double student_critical(double chance, double degrees);

/* Sets `significant` by Holm's method, so that any false finding among them has a 5% chance. */
void holm_select(const double *chances, size_t count, bool *significant);

/* Sorts the numbers, of which there must be some. */
void numbers_sort(double *numbers, size_t count);
double sorted_quantile(const double *sorted, size_t count, double share);

/* Counts those whose modified z-score, after Iglewicz and Hoaglin, is over 3.5. */
size_t sorted_outliers(const double *sorted, size_t count);

/* A running least-squares line through numbers, against their places in the series. */
struct drift {
	struct sample_moments places, numbers;
	double products;
};

void drift_add(struct drift *drift, double number);

/* How far the line rises from the first place to the last, and the chance of that with no drift. */
double drift_rise(const struct drift *drift);
double drift_chance(const struct drift *drift);

enum change_verdict {
	CHANGE_UNKNOWN,
	CHANGE_SAME,
	CHANGE_LOWER,
	CHANGE_HIGHER,
};

const char *change_verdict_name(enum change_verdict verdict);

/* A number that cannot be had is NaN. */
struct paired_change {
	double ratio, low, high;
	enum change_verdict verdict;
	size_t rounds_needed; /* in all, to settle an unknown verdict; 0 if that cannot be said */
};

struct paired_runs {
	const double *before, *after;
	size_t rounds;
	double margin;      /* 0.01 makes ratios from 0.99 to 1.01 the same */
	bool by_difference; /* as it is anyway if some number is 0, which has no logarithm */
};

struct paired_change change_of(struct paired_runs runs);
