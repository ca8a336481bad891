/* Text from the kernel, and text for people. */
#include "unit.h"

#include <locale.h>

#include "host/proc.h"
#include "output/escape.h"
#include "output/json.h"
#include "util/cpuset.h"
#include "util/text.h"
#include "util/utf8.h"
#include "view/cell.h"

#define STAT_TAIL                                                                             \
	" S 7 1 1 0 -1 4194560 1 2 3 4 250 50 0 0 20 -5 3 0 1234 99 10 18446744073709551615 " \
	"1 1 0 0 0 0 0 0 0 0 0 0 17 5 0 0 0 0 0\n"

TEST(a_name_may_imitate_the_fields_after_it)
{
	struct proc_stat stat;

	assert_true(proc_parse_stat("42 (a) R 9\n(b)" STAT_TAIL, &stat));
	assert_string_equal(stat.name, "a) R 9\n(b");
	assert_int_equal(stat.state, 'S');
	assert_int_equal(stat.ppid, 7);
	assert_int_equal(stat.threads, 3);
	assert_int_equal(stat.cpu, 5);
	assert_int_equal(stat.start_ns, proc_ticks_to_ns(1234));
}

TEST(a_cut_stat_file_is_refused)
{
	const char *whole = "42 (x)" STAT_TAIL;
	struct proc_stat stat;
	char part[256];

	for (size_t length = 0; length < (size_t)(strstr(whole, " 17 5") - whole); length++) {
		text_copy(part, length + 1, whole);
		assert_false(proc_parse_stat(part, &stat));
	}
}

TEST(cpu_lists_have_gaps)
{
	struct cpuset set;

	assert_true(cpuset_parse(&set, "2-3,64,255"));
	assert_int_equal(cpuset_first(&set), 2);
	assert_true(cpuset_has(&set, 64) && cpuset_has(&set, 255) && !cpuset_has(&set, 4));
	assert_false(cpuset_parse(&set, "3-2") || cpuset_parse(&set, "0-99999") ||
		     cpuset_parse(&set, "x"));
}

TEST(width_is_in_cells)
{
	if (!setlocale(LC_CTYPE, "C.UTF-8"))
		skip();
	assert_int_equal(display_width("a\xe6\x97\xa5\xe6\x9c\xac"), 5);
	assert_int_equal(display_width("\x1b[\xc2\x9b\xff"), 4);
	setlocale(LC_CTYPE, "C");
	assert_int_equal(display_width("a\xe6\x97\xa5"), 2);
}

TEST(overlong_forms_and_surrogates_are_invalid)
{
	static const char *const invalid[] = { "\xc0\x9b", "\xed\xa0\x80", "\xf4\x90\x80\x80",
					       "\xe6\x97" };

	for (size_t i = 0; i < ARRAY_LEN(invalid); i++) {
		const char *at = invalid[i];

		assert_int_equal(utf8_next(&at), UTF8_REPLACEMENT);
		assert_ptr_equal(at, invalid[i] + 1);
	}
}

/* It has a quote, a backslash, separators, two controls, an invalid byte and a wide character. */
#define AWKWARD_NAME "a\"\\,;\n\xe2\x80\xa8\xff\xe6\x97\xa5"
#define CLEANED_END "\xef\xbf\xbd\xe6\x97\xa5"

static void assert_escaped(void (*escape)(FILE *, const char *), const char *text,
			   const char *expected)
{
	char written[64] = "";
	FILE *out = fmemopen(written, sizeof(written), "w");

	escape(out, text);
	fclose(out);
	assert_string_equal(written, expected);
}

static void escape_with_commas(FILE *out, const char *text)
{
	escape_csv(out, text, ",");
}

TEST(each_format_escapes_names_in_the_c_locale)
{
	setlocale(LC_CTYPE, "C");
	assert_escaped(escape_json, AWKWARD_NAME, "\"a\\\"\\\\,;\\u000a\\u2028" CLEANED_END "\"");
	assert_escaped(escape_prometheus_label, AWKWARD_NAME, "\"a\\\"\\\\,;??" CLEANED_END "\"");
	assert_escaped(escape_folded, AWKWARD_NAME, "a\"\\,:??" CLEANED_END);
	assert_escaped(escape_with_commas, AWKWARD_NAME, "\"a\"\"\\,;??" CLEANED_END "\"");
	assert_escaped(escape_with_commas, " =1;2", "' =1;2");
	assert_escaped(display_print, AWKWARD_NAME, "a\"\\,;????");
}

TEST(a_printable_copy_ends_on_a_whole_character)
{
	char copy[8];

	utf8_copy_printable(copy, sizeof(copy), "\n\xff\xe6\x97\xa5\xe6\x97\xa5");
	assert_string_equal(copy, "??\xe6\x97\xa5");
}

static void assert_cell(double number, enum ptop_status status, int decimals, const char *expected)
{
	struct cell cell = cell_of_value((struct value){ number, 1, status }, decimals, 6);

	assert_string_equal(cell.number, expected);
}

TEST(cells_shorten_numbers_and_keep_their_marks)
{
	assert_cell(0.416, PTOP_EXACT, 2, "0.42");
	assert_cell(0.416, PTOP_SCALED, 2, "~0.42");
	assert_cell(12345.6, PTOP_EXACT, 1, "12346");
	assert_cell(3.01e9, PTOP_PARTIAL, 0, "*3.01G");
	assert_cell(999999.9, PTOP_EXACT, 0, "1.00M");
	assert_cell(0.0042, PTOP_EXACT, -1, "0.0042");
	assert_cell(0, PTOP_DENIED, 1, "denied");
}

TEST(cells_round_as_printf_does)
{
	uint64_t seed = 7;
	char expected[CELL_SIZE];

	for (int i = 0; i < 100000; i++) {
		/* Many of these lie as near to a half as a double can. */
		double number = (double)random_below(&seed, 20000000) /
				pow(10, (double)random_below(&seed, 7));
		int decimals = (int)random_below(&seed, 6);
		struct value value = { i % 8 ? number : 0 - number, 1, PTOP_EXACT };

		snprintf(expected, sizeof(expected), "%.*f", decimals, value.number);
		assert_string_equal(cell_of_value(value, decimals, UNLIMITED_WIDTH).number,
				    expected);
	}
}

TEST(every_status_looks_different)
{
	for (enum ptop_status a = PTOP_EXACT; a < STATUS_COUNT; a++)
		for (enum ptop_status b = a + 1; b < STATUS_COUNT; b++)
			assert_string_not_equal(status_mark(a), status_mark(b));
}

TEST(printed_numbers_read_back_the_same)
{
	uint64_t seed = 5;
	char text[NUMBER_TEXT_SIZE];

	for (int i = 0; i < 10000; i++) {
		double number = (double)random_below(&seed, UINT64_MAX) /
				(double)(1 + random_below(&seed, 1U << 30));

		format_real(text, number);
		assert_true(strtod(text, NULL) == number);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_name_may_imitate_the_fields_after_it),
		cmocka_unit_test(a_cut_stat_file_is_refused),
		cmocka_unit_test(cpu_lists_have_gaps),
		cmocka_unit_test(width_is_in_cells),
		cmocka_unit_test(overlong_forms_and_surrogates_are_invalid),
		cmocka_unit_test(each_format_escapes_names_in_the_c_locale),
		cmocka_unit_test(a_printable_copy_ends_on_a_whole_character),
		cmocka_unit_test(cells_shorten_numbers_and_keep_their_marks),
		cmocka_unit_test(cells_round_as_printf_does),
		cmocka_unit_test(every_status_looks_different),
		cmocka_unit_test(printed_numbers_read_back_the_same),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
