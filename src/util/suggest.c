#include "util/suggest.h"

#include <string.h>
#include <sys/param.h>

#include "util/text.h"

/* Counts the edits that turn a into b. Swapping two neighbours is one edit. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
	size_t rows[3][SUGGEST_MAX_LENGTH] = { { 0 } };

	for (size_t j = 0; j <= b_length; j++)
		rows[0][j] = j;
	for (size_t i = 1; i <= a_length; i++) {
		size_t *row = rows[i % 3];
		const size_t *above = rows[(i + 2) % 3];
		const size_t *two_above = rows[(i + 1) % 3];

		row[0] = i;
		for (size_t j = 1; j <= b_length; j++) {
			size_t replace = above[j - 1] + (to_lower(a[i - 1]) != to_lower(b[j - 1]));
			size_t insert_or_delete = MIN(above[j], row[j - 1]) + 1;

			row[j] = MIN(replace, insert_or_delete);
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				row[j] = MIN(row[j], two_above[j - 2] + 1);
		}
	}
	return rows[a_length % 3][b_length];
}

struct suggestion suggest_for(const char *typed)
{
	return (struct suggestion){ .typed = typed, .distance = 2 + strlen(typed) / 4 };
}

void suggest_consider(struct suggestion *suggestion, const char *known)
{
	size_t typed_length = strlen(suggestion->typed);
	size_t known_length = strlen(known);

	if (typed_length >= SUGGEST_MAX_LENGTH || known_length >= SUGGEST_MAX_LENGTH)
		return;
	size_t distance = edit_distance(suggestion->typed, typed_length, known, known_length);

	if (distance < suggestion->distance) {
		suggestion->distance = distance;
		text_copy(suggestion->best, sizeof(suggestion->best), known);
	}
}

void suggest_error(const struct suggestion *suggestion, const char *kind, const char *otherwise,
		   struct error *error)
{
	if (*suggestion->best)
		error_set(error, "unknown %s \"%.100s\" (did you mean \"%s\"?)", kind,
			  suggestion->typed, suggestion->best);
	else
		error_set(error, "unknown %s \"%.100s\" (%s)", kind, suggestion->typed, otherwise);
}

int suggest_choice(const char *typed, const char *const *names, const char *kind,
		   struct error *error)
{
	struct suggestion suggestion = suggest_for(typed);
	char choices[256] = "use";

	for (int i = 0; names[i]; i++) {
		if (text_iequal(typed, names[i]))
			return i;
		suggest_consider(&suggestion, names[i]);
		text_append(choices, sizeof(choices), "%s %s",
			    !i             ? ""
			    : names[i + 1] ? ","
					   : " or",
			    names[i]);
	}
	suggest_error(&suggestion, kind, choices, error);
	return -1;
}
