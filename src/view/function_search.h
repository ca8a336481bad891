/* The functions of a profile whose names hold a text, and names that outlast a profile. */
#pragma once

#include "profile/result.h"

struct function_search {
	char text[128];
	bool *matches; /* by a function's index; NULL without a text */
	size_t count;
	struct weight total; /* of the stacks that have a match, each counted once */
};

/* Call it again when the text or the profile changes. The profile may be NULL. */
void function_search_run(struct function_search *search, const struct profile *profile);

static inline bool function_matches(const struct function_search *search,
				    const struct function *function)
{
	return function && search->matches && search->matches[function->index];
}

struct function_name {
	char *symbol, *object; /* NULL in a name that is not set */
	bool inlined;
	uint64_t offset;
};

/* NULL clears the name, and frees what it holds. */
void function_name_set(struct function_name *name, const struct function *function);

/* NULL if the profile has no such function. */
const struct function *function_name_find(const struct function_name *name,
					  const struct profile *profile);
