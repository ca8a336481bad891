#include <inttypes.h>
#include <math.h>

#include "output/escape.h"
#include "output/profile.h"

/* A list of calls, from the caller being visited down to the sampled function. */
struct call_path {
	const struct call *call;
	const struct call_path *callee;
};

struct folded_output {
	FILE *out;
	double samples_per_event;
	uint64_t events, printed;
};

/*
 * Samples can have different periods. So each count is in proportion to the events of its stack,
 * and is rounded in such a way that the counts add up to the number of samples.
 */
static void put_stack(struct folded_output *output, const struct call_path *path, uint64_t events)
{
	output->events += events;
	uint64_t due = (uint64_t)round((double)output->events * output->samples_per_event);

	if (due == output->printed)
		return;
	for (; path; path = path->callee) {
		escape_folded(output->out, path->call->function->symbol);
		fputc(path->callee ? ';' : ' ', output->out);
	}
	fprintf(output->out, "%" PRIu64 "\n", due - output->printed);
	output->printed = due;
}

static void fold(struct folded_output *output, const struct call_path *path)
{
	uint64_t ending_here = path->call->events;

	vec_each(caller, &path->call->callers) {
		fold(output, &(struct call_path){ .call = caller, .callee = path });
		ending_here -= caller->events;
	}
	put_stack(output, path, ending_here);
}

void profile_print_folded(FILE *out, const struct profile *profile)
{
	if (!profile->events)
		return;
	struct folded_output output = {
		.out = out, .samples_per_event = (double)profile->samples / (double)profile->events
	};

	for (size_t i = 0; i < profile->sampled_functions; i++)
		fold(&output, &(struct call_path){ .call = &profile->functions.items[i]->root });
}
