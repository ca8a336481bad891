#include "profile/result.h"

#define FEWEST_READINGS 20

static void call_done(struct call *call)
{
	vec_each(caller, &call->callers)
		call_done(caller);
	vec_free(&call->callers);
}

void profile_free(struct profile *profile)
{
	if (!profile)
		return;
	vec_each(function, &profile->functions) {
		call_done(&(*function)->root);
		free((*function)->symbol);
		free((*function)->object);
		free(*function);
	}
	vec_each(note, &profile->notes)
		free(*note);
	vec_free(&profile->functions);
	vec_free(&profile->notes);
	free(profile);
}

static int compare_calls(const void *left, const void *right)
{
	const struct call *a = left, *b = right;

	if (a->events != b->events)
		return ORDER(b->events, a->events);
	if (a->samples != b->samples)
		return ORDER(b->samples, a->samples);
	int by_name = strcmp(a->function->symbol, b->function->symbol);

	return by_name ? by_name : strcmp(a->function->object, b->function->object);
}

static int compare_functions(const void *a, const void *b)
{
	return compare_calls(&(*(struct function *const *)a)->root,
			     &(*(struct function *const *)b)->root);
}

static void sort_callers(struct call *call)
{
	vec_sort(&call->callers, compare_calls);
	vec_each(caller, &call->callers)
		sort_callers(caller);
}

void profile_sort(struct profile *profile)
{
	vec_sort(&profile->functions, compare_functions);
	vec_each(function, &profile->functions) {
		struct call *root = &(*function)->root;
		double ipc;

		sort_callers(root);
		profile->samples += root->samples;
		profile->events += root->events;
		profile->sampled_functions += root->samples > 0;
		profile->has_ipc |= function_ipc(*function, &ipc);
	}
}

double profile_percent(const struct profile *profile, const struct call *call)
{
	return profile->events ? 100 * (double)call->events / (double)profile->events : 0;
}

bool function_ipc(const struct function *function, double *ipc)
{
	if (function->readings < FEWEST_READINGS || !function->instructions)
		return false;
	*ipc = (double)function->instructions / (double)function->cycles;
	return true;
}
