#include "profile/summary.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "counter/count.h"
#include "profile/elf_symbols.h"
#include "profile/target_notes.h"
#include "util/text.h"

#define WHOLE_OBJECT UINTPTR_MAX
#define PERCENT_WORTH_A_NOTE 1
/* A thread's events are read one after another, so their times never quite agree. */
#define FULL_COVERAGE 0.98
#define SHORTEST_GAP (5 * NS_PER_MS)

/* A function by where it starts; and by its names, since two objects can be one file. */
struct entry {
	struct location start;
	char *names;
	struct function *function;
	UT_hash_handle by_start, by_names;
	struct entry *next;
};

/* The frames at one address. */
struct site {
	struct location location;
	size_t first, count; /* among the profile's frames */
	UT_hash_handle hh;
};

/* One of the profile's stacks or texts, so that it is kept only once. */
struct kept {
	void *item;
	UT_hash_handle hh;
};

struct summary {
	struct objects *objects;
	struct profile *profile;
	struct entry *by_start, *by_names, *all;
	struct site *sites;
	struct kept *stacks, *texts;
	VEC(const struct stack_frame *) frames; /* of the stack that is being added */
};

#define free_table(table)                               \
	do {                                            \
		__typeof__(table) item = (table), next; \
		HASH_CLEAR(hh, table);                  \
		for (; item; item = next) {             \
			next = item->hh.next;           \
			free(item);                     \
		}                                       \
	} while (0)

static const char *keep_text(struct summary *summary, const char *text)
{
	struct kept *kept;

	HASH_FIND_STR(summary->texts, text, kept);
	if (!kept) {
		kept = xcalloc(1, sizeof(*kept));
		kept->item = *vec_push(&summary->profile->texts) = xstrdup(text);
		HASH_ADD_KEYPTR(hh, summary->texts, kept->item, strlen(text), kept);
	}
	return kept->item;
}

static struct function describe(struct location start, const char *name, bool ready)
{
	const struct object *object = start.object;
	enum object_kind kind = object->symbol_file.kind;
	struct function function = {
		.object = xstrdup(kind == OBJECT_JIT && name ? object->symbol_file.map_path
							     : object->path),
		.named = name,
		.kernel = kind == OBJECT_KERNEL,
		.has_offset = !name && start.offset != WHOLE_OBJECT,
		.offset = start.offset,
	};

	if (name)
		function.symbol = demangle(name);
	else if (function.has_offset)
		function.symbol =
			xasprintf("%s+%#" PRIx64, basename(object->path), function.offset);
	else
		function.symbol = xstrdup(ready ? object->path : "[reading symbols]");
	return function;
}

static struct entry *add_entry(struct summary *summary, struct location start,
			       struct function function)
{
	struct entry *entry = xcalloc(1, sizeof(*entry)), *same;
	/* A JIT compiles a function many times. */
	bool is_jit = start.object->symbol_file.kind == OBJECT_JIT;

	entry->start = start;
	entry->names = xasprintf("%" PRIx64 " %zu %s%s", is_jit ? 0 : function.offset,
				 strlen(function.object), function.object, function.symbol);
	entry->next = summary->all;
	summary->all = entry;
	HASH_ADD(by_start, summary->by_start, start, sizeof(start), entry);
	size_t length = strlen(entry->names);

	HASH_FIND(by_names, summary->by_names, entry->names, length, same);
	if (same) {
		entry->function = same->function;
		free(function.symbol);
		free(function.object);
		return entry;
	}
	entry->function = xcalloc(1, sizeof(function));
	*entry->function = function;
	*vec_push(&summary->profile->functions) = entry->function;
	HASH_ADD_KEYPTR(by_names, summary->by_names, entry->names, length, entry);
	return entry;
}

static struct function *function_at(struct summary *summary, struct location location)
{
	struct object *object = location.object;
	bool ready = object_prepare(summary->objects, object);
	const struct symbol *symbol = ready ? symtab_find(&object->table, location.offset) : NULL;
	bool has_offsets =
		object->symbol_file.kind == OBJECT_FILE || object->symbol_file.kind == OBJECT_VDSO;
	struct entry *entry;

	if (symbol)
		location.offset = (uintptr_t)symbol->start;
	else if (!ready || !has_offsets)
		location.offset = WHOLE_OBJECT;
	HASH_FIND(by_start, summary->by_start, &location, sizeof(location), entry);
	if (!entry)
		entry = add_entry(summary, location,
				  describe(location,
					   symbol ? symtab_name(&object->table, symbol) : NULL,
					   ready));
	return entry->function;
}

static void add_frame(struct profile *profile, struct stack_frame frame)
{
	struct stack_frame *added = xcalloc(1, sizeof(*added));

	*added = frame;
	added->index = profile->frames.len;
	*vec_push(&profile->frames) = added;
}

static const struct site *site_at(struct summary *summary, struct location location)
{
	struct profile *profile = summary->profile;
	struct site *site;

	HASH_FIND(hh, summary->sites, &location, sizeof(location), site);
	if (site)
		return site;
	site = xcalloc(1, sizeof(*site));
	site->location = location;
	site->first = profile->frames.len;
	add_frame(profile, (struct stack_frame){ function_at(summary, location), location.offset });
	site->count = profile->frames.len - site->first;
	HASH_ADD(hh, summary->sites, location, sizeof(location), site);
	return site;
}

/* Adds the weight to the stack that has the summary's frames and the rest of `head`. */
static void keep_stack(struct summary *summary, const struct profile_stack *head)
{
	size_t size = summary->frames.len * sizeof(struct stack_frame *);
	struct profile_stack *stack = xcalloc(1, sizeof(*stack) + size);
	const void *key = &stack->process;
	size_t key_size = sizeof(*stack) - offsetof(struct profile_stack, process) + size;
	struct kept *kept;

	stack->process = head->process;
	stack->pid = head->pid;
	stack->cut = head->cut;
	stack->depth = summary->frames.len;
	memcpy(stack->frames, summary->frames.items, size);
	HASH_FIND(hh, summary->stacks, key, key_size, kept);
	if (kept) {
		free(stack);
	} else {
		kept = xcalloc(1, sizeof(*kept));
		kept->item = *vec_push(&summary->profile->stacks) = stack;
		HASH_ADD_KEYPTR(hh, summary->stacks, key, key_size, kept);
	}
	weight_add(&((struct profile_stack *)kept->item)->weight, &head->weight);
}

static void add_stack(struct summary *summary, const struct stack *stack)
{
	struct profile_stack head = { .weight = { stack->samples, stack->events, stack->readings,
						  stack->cycles, stack->instructions },
				      .pid = stack->pid,
				      .cut = stack->end == STACK_CUT };

	if (stack->process)
		head.process = keep_text(summary, stack->process->path);
	summary->frames.len = 0;
	for (size_t i = 0; i < stack->depth; i++) {
		const struct site *site = site_at(summary, stack->locations[i]);

		for (size_t j = 0; j < site->count; j++)
			*vec_push(&summary->frames) =
				summary->profile->frames.items[site->first + j];
	}
	keep_stack(summary, &head);
}

/* Takes over the text. */
static void keep_note(struct profile *profile, char *text)
{
	vec_each(note, &profile->notes) {
		if (!strcmp(*note, text)) {
			free(text);
			return;
		}
	}
	*vec_push(&profile->notes) = text;
}

#define add_note(profile, ...) keep_note(profile, xasprintf(__VA_ARGS__))

static void note_coverage(struct profile *profile, const struct ptop_sampler_totals *totals)
{
	double coverage =
		totals->enabled_ns ? (double)totals->running_ns / (double)totals->enabled_ns : 1;

	profile->coverage = 1;
	profile->status = totals->enabled_ns || profile->samples ? PTOP_EXACT : PTOP_IDLE;
	if (totals->enabled_ns && !totals->running_ns && !profile->samples) {
		profile->coverage = 0;
		profile->status = PTOP_NOT_COUNTED;
		add_note(profile,
			 "%s never got a counter (end what holds the PMU, or sample cpu-clock)",
			 profile->event);
	} else if (coverage < FULL_COVERAGE &&
		   totals->enabled_ns - totals->running_ns > SHORTEST_GAP) {
		profile->coverage = coverage;
		profile->status = PTOP_SCALED;
		add_note(profile, "%s had a counter for %.0f%% of the time", profile->event,
			 floor(100 * coverage));
	}
}

static void note_gaps(struct profile *profile, const struct sample_source_facts *facts)
{
	if (profile->lost)
		add_note(profile,
			 "%" PRIu64 " samples were lost from a full ring of %zu KiB "
			 "(%s%s)",
			 profile->lost, facts->totals.ring_bytes >> 10,
			 facts->off_cpu ? "sample fewer threads" : "sample less often",
			 facts->copies_stacks ? ", or use --call-graph fp" : "");
	if (profile->throttles)
		add_note(profile,
			 "the kernel throttled the sampling %" PRIu64 " times (sample less often)",
			 profile->throttles);
	if (facts->missed_threads)
		add_note(profile,
			 "%zu threads are left out: too many files are open "
			 "(raise `ulimit -n`)",
			 facts->missed_threads);
	if (facts->privileged_execs)
		add_note(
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
	add_note(profile,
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
		add_note(profile, "sampled with :%.*s, as this CPU has no :%.*s for the event",
			 granted, "ppp", asked, "ppp");
	else
		add_note(profile,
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
		add_note(profile, "this is %s: %s", profile->event, facts->refusal.text);
	if (totals->frequency && totals->frequency < facts->asked_frequency)
		add_note(profile,
			 "kernel.perf_event_max_sample_rate allows only %" PRIu32
			 " samples a second",
			 totals->frequency);
}

static void note_unnamed(struct profile *profile, const struct object *object)
{
	enum object_kind kind = object->symbol_file.kind;
	const char *missing =
		kind == OBJECT_FILE || kind == OBJECT_VDSO ? elf_symbols_missing() : NULL;
	const char *name = kind == OBJECT_JIT ? "generated code" : object->path;

	if (missing)
		add_note(profile, "no names: %s", missing);
	else if (object->symbol_file.problem)
		add_note(profile, "no names for %s: %s", name, object->symbol_file.problem);
	else if (kind == OBJECT_FILE)
		add_note(profile, "names are missing from %s (install its debug symbols)", name);
}

/* Says why an object has no names, where enough samples went without. */
static void note_missing_names(const struct summary *summary)
{
	struct profile *profile = summary->profile;

	for (struct object *object = summary->objects->by_key; object; object = object->hh.next) {
		struct weight unnamed = { 0 };

		if (object->symbol_file.kind == OBJECT_LABEL || (object->found && !object->read) ||
		    (!object->found && !object->sought_in))
			continue;
		for (const struct entry *entry = summary->all; entry; entry = entry->next)
			if (entry->start.object == object && !entry->function->named)
				unnamed.events += entry->function->self.events;
		if (profile_percent(profile, &unnamed) >= PERCENT_WORTH_A_NOTE)
			note_unnamed(profile, object);
	}
}

struct profile *summarize(struct objects *objects, const struct stack_histogram *histograms,
			  size_t count, const struct sample_source_facts *facts,
			  uint64_t duration_ns)
{
	struct summary summary = { objects, xcalloc(1, sizeof(struct profile)) };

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
	note_missing_names(&summary);
	free_table(summary.sites);
	free_table(summary.stacks);
	free_table(summary.texts);
	vec_free(&summary.frames);
	HASH_CLEAR(by_start, summary.by_start);
	HASH_CLEAR(by_names, summary.by_names);
	for (struct entry *entry = summary.all, *next; entry; entry = next) {
		next = entry->next;
		free(entry->names);
		free(entry);
	}
	return summary.profile;
}
