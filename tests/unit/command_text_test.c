/* What the COMMAND column keeps of command lines that share a name. */
#include "unit.h"

#include "view/command_text.h"

/* Fits the first of the lines, which end with NULL. */
static const char *fit(const char *name, int width, const char *sought, const char *const *lines)
{
	static char text[COMMAND_TEXT_SIZE];
	struct namesakes namesakes = { name };

	for (const char *const *line = lines; *line; line++)
		namesakes_add(&namesakes, *line);
	return command_fit(&(struct command){ name, lines[0], &namesakes, sought }, width, text);
}

#define FIT(name, width, sought, ...) \
	fit(name, width, sought, (const char *const[]){ __VA_ARGS__, NULL })
#define WORKER "/usr/bin/python3 /srv/a/long/path/worker.py --queue mail --id "
#define COMPILER \
	"/usr/lib/gcc/x86_64-linux-gnu/12/cc1plus -quiet -I /src/include -D_GNU_SOURCE /src/"
#define JAVA "/opt/jdk/bin/java -Xmx2g "

TEST(a_name_with_no_namesake_stands_alone)
{
	assert_string_equal(FIT("python3", 80, "", WORKER "7", WORKER "7"), "python3");
}

TEST(workers_keep_their_number)
{
	assert_string_equal(FIT("python3", 12, "", WORKER "7", WORKER "71"), "pyth~ --id 7");
	assert_string_equal(FIT("python3", 20, "", WORKER "7", WORKER "71"), "python3 --id 7");
	assert_string_equal(FIT("python3", 24, "", WORKER "7", WORKER "71"),
			    "python3 worker.py --id 7");
	assert_string_equal(FIT("w", 20, "", "w -v /x/y/z/long/enough --id 1 --shard 2",
				"w -v /x/y/z/long/enough --id 1 --shard 1",
				"w -v /x/y/z/long/enough --id 2 --shard 2"),
			    "w --id 1 --shard 2");
}

TEST(compilers_keep_their_source)
{
	assert_string_equal(FIT("cc1plus", 20, "", COMPILER "parser.cc -o /tmp/ccA1.s",
				COMPILER "lexer.cc -o /tmp/ccB2.s"),
			    "cc1plus parser.cc");
	assert_string_equal(FIT("cc1plus", 24, "", COMPILER "net/main.cc", COMPILER "ui/main.cc"),
			    "cc1plus net/main.cc");
	assert_string_equal(FIT("cc1plus", 16, "", COMPILER "a_very_long_test_17.cc",
				COMPILER "a_very_long_test_18.cc"),
			    "cc1~ ~test_17.cc");
}

TEST(servers_keep_their_role)
{
	assert_string_equal(FIT("java", 16, "", JAVA "-Dservice.name=billing -jar /srv/app.jar",
				JAVA "-Dservice.name=search -jar /srv/app.jar"),
			    "java ~billing");
	assert_string_equal(FIT("java", 20, "", JAVA "-jar /srv/billing/app.jar",
				JAVA "-jar /srv/search/app.jar"),
			    "java billing/app.jar");
	assert_string_equal(FIT("postgres", 20, "", "postgres: 15/main: walwriter",
				"postgres: 15/main: checkpointer", "/usr/bin/postgres -D /data"),
			    "postgres walwriter");
}

TEST(a_match_comes_into_sight)
{
	assert_string_equal(FIT("python3", 12, "MAIL", WORKER "7"), "python3 mail --id 7");
	assert_string_equal(FIT("python3", 12, "nothing|pyth", WORKER "7"), "python3");
}

TEST(any_width_and_any_bytes_are_safe)
{
	static const char *const lines[] = {
		" ",  "-", "/", "a //", "a =", "a -x", "a -x \xff\xc3", "a b=\xc3\xa9\xc3\xa9/",
		"a  "
	};

	for (int width = -2; width < 12; width++)
		for (size_t i = 0; i < ARRAY_LEN(lines); i++)
			for (size_t j = 0; j < ARRAY_LEN(lines); j++)
				assert_int_equal(
					*FIT("name", width, j % 2 ? "=" : "", lines[i], lines[j]),
					'n');
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_name_with_no_namesake_stands_alone),
		cmocka_unit_test(workers_keep_their_number),
		cmocka_unit_test(compilers_keep_their_source),
		cmocka_unit_test(servers_keep_their_role),
		cmocka_unit_test(a_match_comes_into_sight),
		cmocka_unit_test(any_width_and_any_bytes_are_safe),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
