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

/*
 * Sets the error to: unknown KIND "typed" (did you mean "best"?). If no name is near, the brackets
 * hold `otherwise`.
 */
void suggest_error(const struct suggestion *suggestion, const char *kind, const char *otherwise,
		   struct error *error);

/* Returns the index of a name in a NULL-terminated list, ignoring case; or -1 with an error. */
int suggest_choice(const char *typed, const char *const *names, const char *kind,
		   struct error *error);
