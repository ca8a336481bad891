/* Patterns with choices. It uses no cmocka, so that it also runs on musl. */
#include <stdio.h>

#include "util/alloc.h"
#include "util/pattern.h"

static const struct {
	const char *pattern, *text;
	bool matches;
} cases[] = {
	{ "*", "", true },
	{ "Arm-*", "GenuineIntel-6-55", false },
	{ "GenuineIntel-6-@(4E|55|A6)*", "GenuineIntel-6-55 smt", true },
	{ "GenuineIntel-6-@(4E|55|A6)*", "GenuineIntel-6-A6", true },
	{ "GenuineIntel-6-@(4E|55|A6)*", "GenuineIntel-6-6A", false },
	{ "GenuineIntel-6-@(4E|55) smt", "GenuineIntel-6-55", false },
	{ "@(AuthenticAMD-2[3-9]|HygonGenuine-24)-*", "HygonGenuine-24-00", true },
	{ "@(AuthenticAMD-2[3-9]|HygonGenuine-24)-*", "AuthenticAMD-21-00", false },
	{ "Arm-41-D49-r0p[012]?( *)", "Arm-41-D49-r0p1", true },
	{ "Arm-41-D49-r0p[012]?( *)", "Arm-41-D49-r0p1 smt", true },
	{ "Arm-41-D49-r0p[012]?( *)", "Arm-41-D49-r0p10", false },
	{ "@(a@(b|c)|d)-@(e|f)", "ac-f", true },
	{ "@(a@(b|c)|d)-@(e|f)", "a-f", false },
	{ "@(a|b", "a", false },
};

int main(void)
{
	int status = 0;

	for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
		if (pattern_matches(cases[i].pattern, cases[i].text) != cases[i].matches) {
			printf("wrong for \"%s\" on \"%s\"\n", cases[i].pattern, cases[i].text);
			status = 1;
		}
	}
	return status;
}
