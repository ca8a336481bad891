/* Finds the known name that a misspelt one is nearest to. */
#pragma once

#include <stddef.h>

#include "util/error.h"

#define SUGGEST_MAX_LENGTH 96

struct suggestion {
	const char *typed;
	char best[SUGGEST_MAX_LENGTH];
	size_t distance;
};

struct suggestion suggest_for(const char *typed);
void suggest_consider(struct suggestion *suggestion, const char *known);

/* Sets: unknown KIND "typed" (did you mean "best"?), or with `otherwise` when nothing is near. */
void suggest_error(const struct suggestion *suggestion, const char *kind, const char *otherwise,
		   struct error *error);

/* The index of a name in a NULL-terminated list, in any letter case; or -1 and an error. */
int suggest_choice(const char *typed, const char *const *names, const char *kind,
		   struct error *error);
