#include "view/search.h"

#include <stdio.h>

#include "util/text.h"

/* Steps past the next term, and returns it. */
static struct match next_term(const char **terms)
{
	struct match term = { *terms, strcspn(*terms, "|") };

	*terms += term.length + (term.start[term.length] == '|');
	return term;
}

static bool starts_with(const char *text, struct match term)
{
	for (size_t i = 0; i < term.length; i++)
		if (to_lower(text[i]) != to_lower(term.start[i]))
			return false;
	return term.length;
}

struct match search_text(const char *text, const char *terms)
{
	while (text && *terms) {
		struct match term = next_term(&terms);

		for (const char *at = text; *at; at++)
			if (starts_with(at, term))
				return (struct match){ at, term.length };
	}
	return (struct match){ NULL, 0 };
}

bool search_id(const struct row *row, const char *terms, bool or_its_start)
{
	char id[16];

	if (!*terms || (!row->task && !row_is_of_cpus(row)))
		return false;
	snprintf(id, sizeof(id), "%d", row->task ? row->task->info.tid : row->cpu);
	while (*terms) {
		struct match term = next_term(&terms);

		if (starts_with(id, term) && (or_its_start || !id[term.length]))
			return true;
	}
	return false;
}

bool row_matches(const struct row *row, const char *terms)
{
	const struct task_info *process = row->task ? &row->task->process->info : NULL;

	return search_id(row, terms, false) || search_text(row_name(row), terms).start ||
	       (process && (search_text(process->name, terms).start ||
			    search_text(process->cmdline, terms).start));
}
