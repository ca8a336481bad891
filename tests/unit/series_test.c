/* A recording's time series: its summaries, the cells of its graph, and its peaks. */
#include "unit.h"

#include <stdio.h>

#include "store/summary_codec.h"
#include "util/clock.h"
#include "view/peaks.h"

#define START_MS UINT64_C(1800000000000)
#define WEEK 604800
#define SPIKE 300001

static struct summary_value exactly(double number)
{
	return summary_value_of((struct value){ number, 1, PTOP_EXACT });
}

/* Frame n ends n seconds after the start. */
static void add(struct time_series *series, uint64_t second, struct summary_value value)
{
	time_series_add(series, second, (struct frame_span){ START_MS + 1000 * second, 1000 },
			value);
}

static void add_noise_and_spike(struct time_series *series, uint64_t frames)
{
	uint64_t seed = 5;

	for (uint64_t i = 1; i <= frames; i++)
		add(series, i,
		    exactly(i == SPIKE ? 100 : 2 + (double)random_below(&seed, 300) / 100));
}

static void expect_one_spike(const struct time_series *series, uint64_t frames)
{
	struct time_bucket cells[200];

	for (size_t width = 1; width <= ARRAY_LEN(cells); width += 77) {
		size_t high = 0;

		time_series_divide(series, START_MS, START_MS + 1000 * frames, cells, width);
		for (size_t i = 0; i < width; i++) {
			assert_true(cells[i].number);
			high += cells[i].highest > 6;
		}
		assert_int_equal(high, 1);
		assert_int_equal(cells[width * SPIKE / frames].number, SPIKE);
		assert_near(cells[width * SPIKE / frames].highest, 100, 0);
	}
	peak_list peaks = peaks_find(series, 0, UINT64_MAX, USUAL_PEAKS);

	assert_int_equal(peaks.len, 1);
	assert_int_equal(series->points.items[peaks.items->top].number, SPIKE);
	assert_int_equal(peaks.items->first, peaks.items->last);
	vec_free(&peaks);
}

TEST(a_second_stands_out_in_a_week)
{
	struct time_series series = { 0 };

	add_noise_and_spike(&series, WEEK);
	expect_one_spike(&series, WEEK);
	time_series_clear(&series);
}

TEST(a_month_keeps_its_spike_in_bounded_memory)
{
	struct time_series series = { 0 };

	add_noise_and_spike(&series, UINT64_C(4) * WEEK);
	assert_true(series.points.len <= MAX_SERIES_POINTS);
	expect_one_spike(&series, UINT64_C(4) * WEEK);
	time_series_clear(&series);
}

TEST(a_gap_an_unknown_and_a_zero_differ)
{
	struct time_series series = { 0 };
	struct time_bucket cells[8];

	add(&series, 1, exactly(0));
	add(&series, 2, summary_value_of(value_unknown(PTOP_DENIED)));
	add(&series, 4, exactly(3));
	time_series_add_firing(&series, (struct series_firing){ .alert = (char[]){ "rule" },
								.name = (char[]){ "" } });
	time_series_divide(&series, START_MS, START_MS + 4000, cells, ARRAY_LEN(cells));
	for (size_t i = 0; i < ARRAY_LEN(cells); i++) {
		static const uint64_t numbers[] = { 1, 2, 0, 4 };

		assert_int_equal(cells[i].number, numbers[i / 2]);
		assert_int_equal(cells[i].fired, i / 2 == 3);
	}
	assert_int_equal(cells[0].status, PTOP_EXACT);
	assert_int_equal(cells[2].status, PTOP_DENIED);
	assert_int_equal(time_series_next_fired(&series, 1)->number, 4);
	assert_null(time_series_next_fired(&series, 4));
	time_series_clear(&series);
}

/* A digit is a frame's value, ? an unknown, and _ a gap. Gives "first-last" for each peak. */
static void expect_peaks(const char *shape, const char *expected)
{
	struct time_series series = { 0 };
	char found[64] = "";

	for (size_t i = 0; shape[i]; i++)
		if (shape[i] != '_')
			add(&series, i + 1,
			    shape[i] == '?' ? summary_value_of(value_unknown(PTOP_UNMONITORED))
					    : exactly(shape[i] - '0'));
	peak_list peaks = peaks_find(&series, 0, UINT64_MAX, USUAL_PEAKS);

	vec_each(peak, &peaks)
		snprintf(found + strlen(found), sizeof(found) - strlen(found), "%d-%d ",
			 (int)series.points.items[peak->first].number - 1,
			 (int)series.points.items[peak->last].number - 1);
	assert_string_equal(found, expected);
	vec_free(&peaks);
	time_series_clear(&series);
}

TEST(peaks_come_highest_first_and_last_while_above_half)
{
	expect_peaks("0004400029790000", "9-11 3-4 ");
	expect_peaks("090", "1-1 ");
	expect_peaks("00898989898989", "2-13 ");
	expect_peaks("900000008", "0-0 8-8 ");
	expect_peaks("00099__88000", "3-4 7-8 ");
	expect_peaks("00099?88000", "3-4 6-7 ");
	expect_peaks("5555555", "");
	expect_peaks("8989898989", "");
	expect_peaks("????", "");
	expect_peaks("", "");
}

TEST(a_level_is_right_to_under_one_percent)
{
	uint64_t seed = 7;

	for (int i = 0; i < 10000; i++) {
		double number = ldexp((double)random_below(&seed, 2000) - 1000,
				      (int)random_below(&seed, 80) - 40);

		assert_near(level_to_number(exactly(number).level), number, 0.008 * fabs(number));
	}
	assert_true(isfinite(level_to_number(exactly(1e300).level)));
}

static uint64_t fill_at_random(struct span_summary *summary, uint64_t *seed)
{
	struct summary_column *column = vec_push(&summary->columns);
	uint64_t time_ms = START_MS, frames = 1 + random_below(seed, SUMMARY_FRAMES);

	column->definition = xstrdup("cpu");
	for (uint64_t i = 0; i < frames; i++) {
		time_ms += random_below(seed, 2000);
		*vec_push(&summary->frames) =
			(struct frame_span){ time_ms, (uint32_t)random_below(seed, 2000) };
		*vec_push(&column->values) = summary_value_of(
			(struct value){ (double)random_below(seed, 50) - 10, 1,
					(enum ptop_status)random_below(seed, STATUS_COUNT) });
	}
	summary_add_name(summary, "gzip")->frames = 3;
	*vec_push(&summary->firings) =
		(struct summary_firing){ frames - 1, xstrdup("rule"), xstrdup("gzip"), 12, 99.5 };
	return time_ms * NS_PER_MS + 1;
}

static void expect_same(const struct span_summary *read, const struct span_summary *written)
{
	assert_int_equal(read->frames.len, written->frames.len);
	for (size_t i = 0; i < read->frames.len; i++) {
		const struct summary_value *value = &read->columns.items->values.items[i];

		assert_int_equal(read->frames.items[i].time_ms, written->frames.items[i].time_ms);
		assert_int_equal(read->frames.items[i].interval_ms,
				 written->frames.items[i].interval_ms);
		assert_int_equal(value->level, written->columns.items->values.items[i].level);
		assert_int_equal(value->status, written->columns.items->values.items[i].status);
	}
	assert_string_equal(read->names->name, "gzip");
	assert_int_equal(read->names->frames, 3);
	assert_string_equal(read->firings.items->alert, "rule");
	assert_near(read->firings.items->value, 99.5, 0);
}

TEST(a_summary_comes_back_the_same_and_a_spoilt_one_is_refused_or_sound)
{
	uint64_t seed = 11;

	for (int round = 0; round < 200; round++) {
		struct span_summary written = { 0 }, read = { 0 };
		struct decoding decoding = { 0 };
		uint64_t time_ns = fill_at_random(&written, &seed);
		bytes out = { 0 };

		summary_encode(&out, &written, time_ns);
		assert_true(summary_decode(&read, span_of(&out), time_ns, &decoding));
		expect_same(&read, &written);
		summary_clear(&read);
		out.items[random_below(&seed, out.len)] = (uint8_t)random_below(&seed, 256);
		if (summary_decode(&read, span_of(&out), time_ns, &decoding)) {
			vec_each(column, &read.columns)
				assert_int_equal(column->values.len, read.frames.len);
			vec_each(firing, &read.firings)
				assert_true(firing->frame < read.frames.len);
		}
		summary_clear(&read);
		summary_clear(&written);
		decoding_done(&decoding);
		vec_free(&out);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_second_stands_out_in_a_week),
		cmocka_unit_test(a_month_keeps_its_spike_in_bounded_memory),
		cmocka_unit_test(a_gap_an_unknown_and_a_zero_differ),
		cmocka_unit_test(peaks_come_highest_first_and_last_while_above_half),
		cmocka_unit_test(a_level_is_right_to_under_one_percent),
		cmocka_unit_test(
			a_summary_comes_back_the_same_and_a_spoilt_one_is_refused_or_sound),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
