#include "counter/count.h"

const char *const status_names[STATUS_COUNT] = {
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

static uint64_t extrapolate(const struct reading *reading)
{
	/* The product overflows 64 bits within seconds. */
	return count_round((long double)reading->raw * (long double)reading->enabled /
			   (long double)reading->running);
}

void reading_add(struct reading *total, const struct reading *next)
{
	/* An interval on other core types does not show whether this one lacks the event. */
	if (total->status == PTOP_NOT_SUPPORTED && next->status <= PTOP_EXACT && !next->enabled &&
	    !next->raw)
		return;
	total->raw = saturating_add(total->raw, next->raw);
	total->enabled = saturating_add(total->enabled, next->enabled);
	total->running = saturating_add(total->running, next->running);
	total->unwatched = saturating_add(total->unwatched, next->unwatched);
	/* If the gap's length is known, the rest of the count is kept as partial. */
	total->status = next->unwatched && total->running ? PTOP_EXACT : next->status;
}

struct count count_from_reading(const struct reading *reading)
{
	struct count count = { .total_ns = saturating_add(reading->enabled, reading->unwatched) };

	if (!status_has_number(reading->status)) {
		count.status = reading->status;
		count.unsupported_ns = count.status == PTOP_NOT_SUPPORTED ? count.total_ns : 0;
	} else if (!reading->enabled && !reading->raw) {
		count.status = reading->unwatched ? PTOP_UNMONITORED : PTOP_IDLE;
	} else if (reading->enabled && !reading->running) {
		count.status = PTOP_NOT_COUNTED;
		count.starved = !reading->unwatched;
	} else {
		bool whole = reading->running >= reading->enabled;

		count.raw = reading->raw;
		count.value = whole ? reading->raw : extrapolate(reading);
		count.counted_ns = whole ? reading->enabled : reading->running;
		count.status = reading->unwatched ? PTOP_PARTIAL : whole ? PTOP_EXACT : PTOP_SCALED;
		/* An input's reading may be an estimate already. */
		count.status = status_weakest(count.status, reading->status);
	}
	return count;
}

/* An event that does not apply to a target, such as a package's to most CPUs, leaves no gap. */
static bool is_gap(const struct count *count)
{
	return !status_has_number(count->status) &&
	       (count->status != PTOP_NOT_SUPPORTED || count->total_ns);
}

static bool has_other_gaps(const struct count *count)
{
	return !count->starved && (is_gap(count) || count->status == PTOP_PARTIAL);
}

static bool was_counted(const struct count *count)
{
	return count->status != PTOP_IDLE && status_has_number(count->status);
}

void count_add(struct count *sum, const struct count *term)
{
	bool has_no_gaps = sum->status <= PTOP_SCALED && term->status <= PTOP_SCALED;
	bool starved =
		(sum->starved || term->starved) && !has_other_gaps(sum) && !has_other_gaps(term);

	if (has_no_gaps || was_counted(sum) == was_counted(term))
		sum->status = status_weakest(sum->status, term->status);
	else if (is_gap(sum) || is_gap(term))
		sum->status = PTOP_PARTIAL;
	else if (was_counted(term))
		sum->status = term->status;
	sum->value = saturating_add(sum->value, term->value);
	sum->raw = saturating_add(sum->raw, term->raw);
	sum->counted_ns = saturating_add(sum->counted_ns, term->counted_ns);
	sum->total_ns = saturating_add(sum->total_ns, term->total_ns);
	sum->unsupported_ns = saturating_add(sum->unsupported_ns, term->unsupported_ns);
	sum->starved = starved;
}

double count_coverage(const struct count *count)
{
	if (!count->total_ns)
		return status_has_number(count->status);
	return (double)count->counted_ns / (double)count->total_ns;
}
