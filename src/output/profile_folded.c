#include <inttypes.h>
#include <math.h>

#include "output/escape.h"
#include "output/profile.h"

/* The calls from the sampled function out to the one in hand. */
struct path {
	const struct call *call;
	const struct path *callee;
};

struct folding {
	FILE *out;
	double samples_for_each_event;
	uint64_t events, printed;
};

/* Samples stand for unequal numbers of events. Counts follow the events, and sum to the samples. */
static void put_stack(struct folding *folding, const struct path *path, uint64_t events)
{
	folding->events += events;
	uint64_t due = (uint64_t)round((double)folding->events * folding->samples_for_each_event);

	if (due == folding->printed)
		return;
	for (; path; path = path->callee) {
		escape_folded(folding->out, path->call->function->symbol);
		fputc(path->callee ? ';' : ' ', folding->out);
	}
	fprintf(folding->out, "%" PRIu64 "\n", due - folding->printed);
	folding->printed = due;
}

static void fold(struct folding *folding, const struct path *path)
{
	uint64_t ending_here = path->call->events;

	vec_each(caller, &path->call->callers) {
		fold(folding, &(struct path){ caller, path });
		ending_here -= caller->events;
	}
	put_stack(folding, path, ending_here);
}

void profile_print_folded(FILE *out, const struct profile *profile)
{
	if (!profile->events)
		return;
	struct folding folding = { out, (double)profile->samples / (double)profile->events };

	for (size_t i = 0; i < profile->sampled_functions; i++)
		fold(&folding, &(struct path){ &profile->functions.items[i]->root, NULL });
}
