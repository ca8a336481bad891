/* What the tests of libptop share. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>
#include <ptop/ptop.h>

#define OPTIONS(...) (&(struct ptop_options){ .size = sizeof(struct ptop_options), __VA_ARGS__ })

#define TEST(name) static void name(__attribute__((unused)) void **state)

#define assert_refused(call, cause, words)                                    \
	do {                                                                  \
		assert_int_equal(call, -(cause));                             \
		if (!strstr(ptop_error(), words))                             \
			fail_msg("\"%s\" lacks \"%s\"", ptop_error(), words); \
	} while (0)

static inline struct ptop_group *open_enabled(const char *events,
					      const struct ptop_options *options)
{
	struct ptop_group *group;

	if (ptop_open(&group, events, options) < 0)
		fail_msg("%s", ptop_error());
	assert_int_equal(ptop_enable(group), 0);
	return group;
}

static inline struct ptop_count read_one(struct ptop_group *group)
{
	struct ptop_count count;

	assert_int_equal(ptop_read(group, &count, 1), 1);
	return count;
}
