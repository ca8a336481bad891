#include "profile/summary.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "counter/count.h"
#include "profile/naming.h"
#include "profile/stack_notes.h"
#include "profile/target_notes.h"
#include "util/hash.h"
#include "util/text.h"

/* A thread's events are read one after another, so their times never quite agree. */
#define FULL_COVERAGE 0.98
#define SHORTEST_GAP (5 * NS_PER_MS)

struct kept_stack {
	struct profile_stack *stack;
	UT_hash_handle hh;
};

struct summary {
	struct profile *profile;
	struct naming *naming;
	struct kept_stack *stacks;
	frame_list frames; /* of the stack that is being added */
};

/* Adds the weight to the stack that has the summary's frames and the rest of `head`. */
static void keep_stack(struct summary *summary, const struct profile_stack *head)
{
	size_t size = summary->frames.len * sizeof(struct stack_frame *);
	struct profile_stack *stack = xcalloc(1, sizeof(*stack) + size);
	const void *key = &stack->process;
	size_t key_size = sizeof(*stack) - offsetof(struct profile_stack, process) + size;
	struct kept_stack *kept;

	stack->process = head->process;
	stack->pid = head->pid;
	stack->cut = head->cut;
	stack->depth = summary->frames.len;
	memcpy(stack->frames, summary->frames.items, size);
	unsigned hash = hash_words(key, key_size);

	HASH_FIND_BYHASHVALUE(hh, summary->stacks, key, key_size, hash, kept);
	if (kept) {
		free(stack);
	} else {
		kept = xcalloc(1, sizeof(*kept));
		kept->stack = *vec_push(&summary->profile->stacks) = stack;
		HASH_ADD_KEYPTR_BYHASHVALUE(hh, summary->stacks, key, key_size, hash, kept);
	}
	weight_add(&kept->stack->weight, &head->weight);
}

static void add_stack(struct summary *summary, const struct stack *stack)
{
	struct profile_stack head = { .weight = { stack->samples, stack->events, stack->readings,
						  stack->cycles, stack->instructions },
				      .pid = stack->pid,
				      .cut = stack_end_is_cut(stack->end) };

	if (stack->process)
		head.process = naming_text(summary->naming, stack->process->path);
	naming_frames(summary->naming, stack, &summary->frames);
	keep_stack(summary, &head);
}

static void note_coverage(struct profile *profile, const struct ptop_sampler_totals *totals)
{
	double coverage =
		totals->enabled_ns ? (double)totals->running_ns / (double)totals->enabled_ns : 1;

	profile->coverage = 1;
	profile->status = totals->enabled_ns || profile->samples ? PTOP_EXACT : PTOP_IDLE;
	if (totals->enabled_ns && !totals->running_ns && !profile->samples) {
		profile->coverage = 0;
		profile->status = PTOP_NOT_COUNTED;
		profile_note(profile,
			     "%s never got a counter (end what holds the PMU, or sample cpu-clock)",
			     profile->event);
	} else if (coverage < FULL_COVERAGE &&
		   totals->enabled_ns - totals->running_ns > SHORTEST_GAP) {
		profile->coverage = coverage;
		profile->status = PTOP_SCALED;
		profile_note(profile, "%s had a counter for %.0f%% of the time", profile->event,
			     floor(100 * coverage));
	}
}

static void note_gaps(struct profile *profile, const struct sample_source_facts *facts)
{
	if (profile->lost)
		profile_note(profile,
			     "%" PRIu64 " samples were lost from a full ring of %zu KiB "
			     "(%s%s)",
			     profile->lost, facts->totals.ring_bytes >> 10,
			     facts->off_cpu ? "sample fewer threads" : "sample less often",
			     facts->copies_stacks ? ", or use --call-graph fp" : "");
	if (profile->throttles)
		profile_note(profile,
			     "the kernel throttled the sampling %" PRIu64
			     " times (sample less often)",
			     profile->throttles);
	if (facts->missed_threads)
		profile_note(profile,
			     "%zu threads are left out: too many files are open "
			     "(raise `ulimit -n`)",
			     facts->missed_threads);
	if (facts->privileged_execs)
		profile_note(
			profile,
			"a set-user-id program is left out (start it, and give its id to -p as root)");
	if (profile->lost || profile->throttles || facts->missed_threads || facts->privileged_execs)
		profile->status = status_weakest(profile->status, PTOP_PARTIAL);
}

static void note_brief_threads(struct profile *profile, const struct sample_source_facts *facts)
{
	double shortfall = sample_source_shortfall(facts);

	if (shortfall <= 0)
		return;
	profile->status = status_weakest(profile->status, PTOP_PARTIAL);
	profile_note(profile,
		     "up to %.0f%% of the events are left out: threads ended before their next "
		     "sample (%s)",
		     ceil(100 * shortfall),
		     facts->by_cpu ? "whole CPUs were sampled from then on; profile for longer"
				   : "sample more often, or run as root to sample whole CPUs");
}

static void note_precision(struct profile *profile, const struct sample_source_facts *facts)
{
	int asked = (int)facts->asked_precision, granted = (int)facts->totals.precision;

	if (granted >= asked)
		return;
	if (granted)
		profile_note(profile, "sampled with :%.*s, as this CPU has no :%.*s for the event",
			     granted, "ppp", asked, "ppp");
	else
		profile_note(profile,
			     "sampled without :%.*s, which this CPU lacks for the event; "
			     "a sample may come some instructions late",
			     asked, "ppp");
}

static void note_facts(struct profile *profile, const struct sample_source_facts *facts)
{
	const struct ptop_sampler_totals *totals = &facts->totals;

	text_copy(profile->event, sizeof(profile->event), facts->event);
	profile->mode = totals->levels == PTOP_USER     ? MODE_USER
			: totals->levels == PTOP_KERNEL ? MODE_KERNEL
							: MODE_ALL;
	profile->frequency = totals->frequency;
	profile->period = facts->period;
	profile->lost = totals->lost;
	profile->throttles = totals->throttles;
	note_coverage(profile, totals);
	note_gaps(profile, facts);
	note_brief_threads(profile, facts);
	note_precision(profile, facts);
	if (*facts->refusal.text)
		profile_note(profile, "this is %s: %s", profile->event, facts->refusal.text);
	if (totals->frequency && totals->frequency < facts->asked_frequency)
		profile_note(profile,
			     "kernel.perf_event_max_sample_rate allows only %" PRIu32
			     " samples a second",
			     totals->frequency);
}

struct profile *summarize(struct objects *objects, const struct stack_histogram *histograms,
			  size_t count, const struct sample_source_facts *facts,
			  uint64_t duration_ns)
{
	struct summary summary = { xcalloc(1, sizeof(struct profile)) };

	summary.naming = naming_begin(objects, histograms, count, summary.profile);
	for (size_t i = 0; i < count; i++)
		for (const struct stack *stack = histograms[i].stacks; stack;
		     stack = stack->hh.next)
			add_stack(&summary, stack);
	summary.profile->off_cpu = facts->off_cpu;
	summary.profile->in_nanoseconds = facts->off_cpu || facts->is_clock;
	profile_total(summary.profile);
	summary.profile->duration_ns = duration_ns;
	note_facts(summary.profile, facts);
	profile_note_target(summary.profile, facts);
	stack_notes_add(summary.profile, histograms, count);
	naming_end(summary.naming);
	struct kept_stack *kept = summary.stacks;

	HASH_CLEAR(hh, summary.stacks);
	for (struct kept_stack *next; kept; kept = next) {
		next = kept->hh.next;
		free(kept);
	}
	vec_free(&summary.frames);
	return summary.profile;
}
