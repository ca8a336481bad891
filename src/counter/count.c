#include "counter/count.h"

const char *status_name(enum ptop_status status)
{
	static const char *const names[STATUS_COUNT] = {
		[PTOP_IDLE] = "idle",
		[PTOP_EXACT] = "exact",
		[PTOP_SCALED] = "scaled",
		[PTOP_PARTIAL] = "partial",
		[PTOP_UNDEFINED] = "undefined",
		[PTOP_NOT_COUNTED] = "not_counted",
		[PTOP_UNMONITORED] = "unmonitored",
		[PTOP_UNRELIABLE] = "unreliable",
		[PTOP_DENIED] = "denied",
		[PTOP_NOT_SUPPORTED] = "not_supported",
	};

	return names[status];
}

static uint64_t extrapolate(const struct reading *reading)
{
	/* The product overflows 64 bits within seconds. */
	long double value = (long double)reading->raw * (long double)reading->enabled /
				    (long double)reading->running +
			    0.5L;

	return value >= (long double)UINT64_MAX ? UINT64_MAX : (uint64_t)value;
}

static uint64_t saturating_add(uint64_t a, uint64_t b)
{
	return a > UINT64_MAX - b ? UINT64_MAX : a + b;
}

void reading_add(struct reading *total, const struct reading *next)
{
	total->raw = saturating_add(total->raw, next->raw);
	total->enabled = saturating_add(total->enabled, next->enabled);
	total->running = saturating_add(total->running, next->running);
	total->unwatched = saturating_add(total->unwatched, next->unwatched);
	/* Where the gap has a length, what was counted around it still stands, as partial. */
	total->status = next->unwatched && total->running ? PTOP_EXACT : next->status;
}

struct count count_from_reading(const struct reading *reading)
{
	struct count count = { .total_ns = saturating_add(reading->enabled, reading->unwatched) };

	if (!status_has_number(reading->status)) {
		count.status = reading->status;
	} else if (!reading->enabled && !reading->raw) {
		count.status = reading->unwatched ? PTOP_UNMONITORED : PTOP_IDLE;
	} else if (reading->enabled && !reading->running) {
		count.status = PTOP_NOT_COUNTED;
	} else {
		bool whole = reading->running >= reading->enabled;

		count.raw = reading->raw;
		count.value = whole ? reading->raw : extrapolate(reading);
		count.counted_ns = whole ? reading->enabled : reading->running;
		count.status = reading->unwatched ? PTOP_PARTIAL : whole ? PTOP_EXACT : PTOP_SCALED;
	}
	return count;
}

/* An event that does not apply to a target, such as a package's to most CPUs, leaves no gap. */
static bool is_gap(const struct count *count)
{
	return !status_has_number(count->status) && count->status != PTOP_NOT_SUPPORTED;
}

/* As on a core type that lacks it. A sum without it would spoil its partners' ratios. */
static bool ran_without_it(const struct count *count)
{
	return count->status == PTOP_NOT_SUPPORTED && count->total_ns;
}

static bool was_counted(const struct count *count)
{
	return count->status != PTOP_IDLE && status_has_number(count->status);
}

void count_add(struct count *sum, const struct count *term)
{
	if (was_counted(sum) == was_counted(term) || ran_without_it(sum) || ran_without_it(term))
		sum->status = status_weakest(sum->status, term->status);
	else if (is_gap(sum) || is_gap(term))
		sum->status = PTOP_PARTIAL;
	else if (was_counted(term))
		sum->status = term->status;
	sum->value = saturating_add(sum->value, term->value);
	sum->raw = saturating_add(sum->raw, term->raw);
	sum->counted_ns = saturating_add(sum->counted_ns, term->counted_ns);
	sum->total_ns = saturating_add(sum->total_ns, term->total_ns);
}

double count_coverage(const struct count *count)
{
	if (!count->total_ns)
		return status_has_number(count->status);
	return (double)count->counted_ns / (double)count->total_ns;
}
