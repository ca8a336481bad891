#include "profile/result.h"

#define FEWEST_READINGS 20

#define free_all(vec)                \
	do {                         \
		vec_each(item, vec)  \
			free(*item); \
		vec_free(vec);       \
	} while (0)

void profile_free(struct profile *profile)
{
	if (!profile)
		return;
	vec_each(function, &profile->functions) {
		free((*function)->symbol);
		free((*function)->object);
	}
	vec_each(frame, &profile->frames)
		code_file_release((*frame)->code.file);
	free_all(&profile->functions);
	free_all(&profile->frames);
	free_all(&profile->stacks);
	free_all(&profile->notes);
	free_all(&profile->texts);
	free(profile);
}

void profile_keep_note(struct profile *profile, char *text)
{
	vec_each(note, &profile->notes) {
		if (!strcmp(*note, text)) {
			free(text);
			return;
		}
	}
	*vec_push(&profile->notes) = text;
}

void weight_add(struct weight *sum, const struct weight *more)
{
	sum->samples += more->samples;
	sum->events += more->events;
	sum->readings += more->readings;
	sum->cycles += more->cycles;
	sum->instructions += more->instructions;
}

double profile_percent(const struct profile *profile, const struct weight *weight)
{
	return profile->events ? 100 * (double)weight->events / (double)profile->events : 0;
}

bool weight_ipc(const struct weight *weight, double *ipc)
{
	if (weight->readings < FEWEST_READINGS || !weight->instructions)
		return false;
	*ipc = (double)weight->instructions / (double)weight->cycles;
	return true;
}

size_t stack_first_outlined(const struct profile_stack *stack)
{
	size_t first = 0;

	while (stack->waits && first < stack->depth && stack->frames[first]->function->kernel)
		first++;
	first = first < stack->depth ? first : 0;
	while (first + 1 < stack->depth && stack->frames[first]->function->inlined)
		first++;
	return first;
}

static struct function *owner_of(const struct profile_stack *stack)
{
	return stack->frames[stack_first_outlined(stack)]->function;
}

static int heavier_first(const struct weight *a, const struct weight *b)
{
	return a->events != b->events ? ORDER(b->events, a->events) : ORDER(b->samples, a->samples);
}

static int compare_names(const struct function *a, const struct function *b)
{
	int order = strcmp(a->symbol, b->symbol);

	return order ? order : strcmp(a->object, b->object);
}

static int compare_functions(const void *left, const void *right)
{
	const struct function *a = *(struct function *const *)left;
	const struct function *b = *(struct function *const *)right;
	int order = heavier_first(&a->self, &b->self);

	order = order ? order : heavier_first(&a->total, &b->total);
	return order ? order : compare_names(a, b);
}

int stack_compare_names(const struct profile_stack *a, const struct profile_stack *b)
{
	for (size_t i = 0; i < a->depth && i < b->depth; i++)
		if (a->frames[i]->function != b->frames[i]->function)
			return ORDER(a->frames[i]->function->index, b->frames[i]->function->index);
	if (a->depth != b->depth)
		return ORDER(a->depth, b->depth);
	return strcmp(a->process ? a->process : "", b->process ? b->process : "");
}

static int compare_stacks(const void *left, const void *right)
{
	const struct profile_stack *a = *(struct profile_stack *const *)left;
	const struct profile_stack *b = *(struct profile_stack *const *)right;
	int order = ORDER(owner_of(a)->index, owner_of(b)->index);

	order = order ? order : stack_compare_names(a, b);
	return order ? order : ORDER(a->cut, b->cut);
}

/* Until the functions are sorted, `index` tells which stack a function was last counted in. */
static void add_up(struct profile *profile)
{
	for (size_t i = 0; i < profile->stacks.len; i++) {
		struct profile_stack *stack = profile->stacks.items[i];

		stack->waits = profile->off_cpu;
		profile->samples += stack->weight.samples;
		profile->events += stack->weight.events;
		weight_add(&owner_of(stack)->self, &stack->weight);
		for (size_t level = 0; level < stack->depth; level++) {
			struct function *function = stack->frames[level]->function;

			if (function->index != i + 1)
				weight_add(&function->total, &stack->weight);
			function->index = i + 1;
		}
	}
}

void profile_total(struct profile *profile)
{
	add_up(profile);
	vec_sort(&profile->functions, compare_functions);
	for (size_t i = 0; i < profile->functions.len; i++) {
		struct function *function = profile->functions.items[i];
		double ipc;

		function->index = i;
		profile->sampled_functions += function->self.samples > 0;
		profile->has_ipc |= weight_ipc(&function->self, &ipc);
	}
	vec_sort(&profile->stacks, compare_stacks);
	vec_each(stack, &profile->stacks) {
		struct function *owner = owner_of(*stack);

		if (!owner->stack_count++)
			owner->stacks = stack;
	}
}

/* The branch of a tree for that caller, which is added if it is new. */
static struct call *call_from(struct call *call, const struct function *caller)
{
	vec_each(known, &call->callers)
		if (known->function == caller)
			return known;
	struct call *added = vec_push(&call->callers);

	added->function = caller;
	return added;
}

static int compare_calls(const void *left, const void *right)
{
	const struct call *a = left, *b = right;
	int order = heavier_first(&a->weight, &b->weight);

	return order ? order : compare_names(a->function, b->function);
}

static void sort_callers(struct call *call)
{
	vec_sort(&call->callers, compare_calls);
	vec_each(caller, &call->callers)
		sort_callers(caller);
}

struct call function_callers(const struct function *function)
{
	struct call root = { .function = function, .weight = function->self };

	for (size_t i = 0; i < function->stack_count; i++) {
		const struct profile_stack *stack = function->stacks[i];
		struct call *call = &root;

		for (size_t level = stack_first_outlined(stack) + 1;
		     stack->weight.samples && level < stack->depth; level++) {
			call = call_from(call, stack->frames[level]->function);
			weight_add(&call->weight, &stack->weight);
		}
	}
	sort_callers(&root);
	return root;
}

void call_done(struct call *root)
{
	vec_each(caller, &root->callers)
		call_done(caller);
	vec_free(&root->callers);
}
