#include "profile/notes.h"

#include <inttypes.h>
#include <math.h>

#include "counter/count.h"
#include "profile/elf_symbols.h"
#include "util/text.h"

/* A thread's events are read one after another, so their times never quite agree. */
#define FULL_COVERAGE 0.98
#define SHORTEST_GAP (5 * NS_PER_MS)

/* Takes over the text. */
static void add(struct profile *profile, char *text)
{
	vec_each(note, &profile->notes) {
		if (!strcmp(*note, text)) {
			free(text);
			return;
		}
	}
	*vec_push(&profile->notes) = text;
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
		add(profile,
		    xasprintf(
			    "%s never got a counter (end what holds the PMU, or sample cpu-clock)",
			    profile->event));
	} else if (coverage < FULL_COVERAGE &&
		   totals->enabled_ns - totals->running_ns > SHORTEST_GAP) {
		profile->coverage = coverage;
		profile->status = PTOP_SCALED;
		add(profile, xasprintf("%s had a counter for %.0f%% of the time", profile->event,
				       floor(100 * coverage)));
	}
}

static void note_gaps(struct profile *profile, const struct sample_feed_facts *facts)
{
	if (profile->lost)
		add(profile, xasprintf("%" PRIu64 " samples were lost from a full ring of %zu KiB "
				       "(sample less often)",
				       profile->lost, facts->totals.ring_bytes >> 10));
	if (profile->throttles)
		add(profile, xasprintf("the kernel throttled the sampling %" PRIu64
				       " times (sample less often)",
				       profile->throttles));
	if (facts->missed_threads)
		add(profile, xasprintf("%zu threads are left out: too many files are open "
				       "(raise `ulimit -n`)",
				       facts->missed_threads));
	if (facts->escapes)
		add(profile,
		    xstrdup("a set-user-id program is left out (start it, and give its id to -p as root)"));
	if (profile->lost || profile->throttles || facts->missed_threads || facts->escapes)
		profile->status = status_weakest(profile->status, PTOP_PARTIAL);
}

static void note_brief_threads(struct profile *profile, const struct sample_feed_facts *facts)
{
	double shortfall = sample_feed_shortfall(facts);

	if (shortfall <= 0)
		return;
	profile->status = status_weakest(profile->status, PTOP_PARTIAL);
	add(profile,
	    xasprintf("up to %.0f%% of the events are left out: threads ended before their next "
		      "sample (%s)",
		      ceil(100 * shortfall),
		      facts->by_cpu ? "whole CPUs were sampled from then on; profile for longer"
				    : "sample more often, or run as root to sample whole CPUs"));
}

static void note_precision(struct profile *profile, const struct sample_feed_facts *facts)
{
	int asked = (int)facts->asked_precision, granted = (int)facts->totals.precision;

	if (granted >= asked)
		return;
	if (granted)
		add(profile, xasprintf("sampled with :%.*s, as this CPU has no :%.*s for the event",
				       granted, "ppp", asked, "ppp"));
	else
		add(profile, xasprintf("sampled without :%.*s, which this CPU lacks for the event; "
				       "a sample may come some instructions late",
				       asked, "ppp"));
}

void notes_add_facts(struct profile *profile, const struct sample_feed_facts *facts)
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
		add(profile, xasprintf("this is %s: %s", profile->event, facts->refusal.text));
	if (totals->frequency && totals->frequency < facts->asked_frequency)
		add(profile, xasprintf("kernel.perf_event_max_sample_rate allows only %" PRIu32
				       " samples a second",
				       totals->frequency));
}

void notes_add_unnamed(struct profile *profile, const struct object *object)
{
	enum object_kind kind = object->origin.kind;
	const char *missing =
		kind == OBJECT_FILE || kind == OBJECT_VDSO ? elf_symbols_missing() : NULL;
	const char *name = kind == OBJECT_JIT ? "generated code" : object->path;

	if (missing)
		add(profile, xasprintf("no names: %s", missing));
	else if (object->origin.problem)
		add(profile, xasprintf("no names for %s: %s", name, object->origin.problem));
	else if (kind == OBJECT_FILE)
		add(profile,
		    xasprintf("names are missing from %s (install its debug symbols)", name));
}
