#include "util/pattern.h"

#include <fnmatch.h>
#include <stdlib.h>

#include "util/alloc.h"

/* Returns the | or ) that ends the choice, or the end of the pattern. */
static const char *end_of_choice(const char *at)
{
	for (int depth = 0; *at && (depth || (*at != '|' && *at != ')')); at++)
		depth += (*at == '(') - (*at == ')');
	return at;
}

/* Tries the pattern with one choice in place of the group, which ends before `rest`. */
static bool matches_with(const char *pattern, const char *group, const char *choice,
			 const char *rest, const char *text)
{
	char *simpler = xasprintf("%.*s%.*s%s", (int)(group - pattern), pattern,
				  (int)(end_of_choice(choice) - choice), choice, rest);
	bool matches = pattern_matches(simpler, text);

	free(simpler);
	return matches;
}

bool pattern_matches(const char *pattern, const char *text)
{
	const char *group = pattern;

	while (*group && !((*group == '@' || *group == '?') && group[1] == '('))
		group++;
	const char *close = *group ? group + 1 : group;

	while (*close && *close != ')')
		close = end_of_choice(close + 1);
	if (!*close)
		return !fnmatch(pattern, text, 0);
	for (const char *at = group + 1; at != close; at = end_of_choice(at + 1))
		if (matches_with(pattern, group, at + 1, close + 1, text))
			return true;
	return *group == '?' && matches_with(pattern, group, "", close + 1, text);
}
