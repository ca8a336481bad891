#include "view/function_search.h"

#include "util/text.h"

static bool has_match(const struct function_search *search, const struct profile_stack *stack)
{
	for (size_t i = 0; i < stack->depth; i++)
		if (search->matches[stack->frames[i]->function->index])
			return true;
	return false;
}

void function_search_run(struct function_search *search, const struct profile *profile)
{
	free(search->matches);
	search->matches = NULL;
	search->count = 0;
	search->total = (struct weight){ 0 };
	if (!profile || !*search->text)
		return;
	search->matches = xcalloc(profile->functions.len + 1, sizeof(*search->matches));
	for (size_t i = 0; i < profile->functions.len; i++) {
		search->matches[i] =
			text_icontains(profile->functions.items[i]->symbol, search->text);
		search->count += search->matches[i];
	}
	for (size_t i = 0; search->count && i < profile->stacks.len; i++)
		if (has_match(search, profile->stacks.items[i]))
			weight_add(&search->total, &profile->stacks.items[i]->weight);
}

void function_name_set(struct function_name *name, const struct function *function)
{
	replace_string(&name->symbol, function ? function->symbol : NULL);
	replace_string(&name->object, function ? function->object : NULL);
	name->inlined = function && function->inlined;
	name->offset = function ? function->offset : 0;
}

/* Static functions can share a name, so one at the same place is preferred. */
const struct function *function_name_find(const struct function_name *name,
					  const struct profile *profile)
{
	const struct function *found = NULL;

	for (size_t i = 0; name->symbol && i < profile->functions.len; i++) {
		const struct function *function = profile->functions.items[i];

		if (function->inlined != name->inlined ||
		    strcmp(function->symbol, name->symbol) != 0 ||
		    strcmp(function->object, name->object) != 0)
			continue;
		if (function->offset == name->offset)
			return function;
		found = found ? found : function;
	}
	return found;
}
