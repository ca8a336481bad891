#include "profile/summary.h"

#include <inttypes.h>
#include <stdio.h>

#include "profile/elf_symbols.h"
#include "profile/notes.h"

#define WHOLE_OBJECT UINTPTR_MAX
#define PERCENT_WORTH_A_NOTE 1

/* A function by where it starts; and by its names, since two objects can be one file. */
struct entry {
	struct place start;
	char *names;
	struct function *function;
	UT_hash_handle by_start, by_names;
	struct entry *next;
};

struct summary {
	struct objects *objects;
	struct profile *profile;
	struct entry *by_start, *by_names, *all;
};

static struct function describe(struct place start, const char *name, bool ready)
{
	const struct object *object = start.object;
	enum object_kind kind = object->origin.kind;
	struct function function = {
		.object = xstrdup(kind == OBJECT_JIT && name ? object->origin.map_path
							     : object->path),
		.named = name,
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

static struct entry *add_entry(struct summary *summary, struct place start,
			       struct function function)
{
	struct entry *entry = xcalloc(1, sizeof(*entry)), *same;
	bool is_jit =
		start.object->origin.kind == OBJECT_JIT; /* it compiles a function many times */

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
	entry->function->root.function = entry->function;
	*vec_push(&summary->profile->functions) = entry->function;
	HASH_ADD_KEYPTR(by_names, summary->by_names, entry->names, length, entry);
	return entry;
}

static struct function *function_at(struct summary *summary, struct place place)
{
	struct object *object = place.object;
	bool ready = object_prepare(summary->objects, object);
	const struct symbol *symbol = ready ? symtab_find(&object->table, place.offset) : NULL;
	bool has_offsets = object->origin.kind == OBJECT_FILE || object->origin.kind == OBJECT_VDSO;
	struct entry *entry;

	if (symbol)
		place.offset = (uintptr_t)symbol->start;
	else if (!ready || !has_offsets)
		place.offset = WHOLE_OBJECT;
	HASH_FIND(by_start, summary->by_start, &place, sizeof(place), entry);
	if (!entry)
		entry = add_entry(summary, place,
				  describe(place,
					   symbol ? symtab_name(&object->table, symbol) : NULL,
					   ready));
	return entry->function;
}

static void add_stack(struct summary *summary, const struct stack *stack)
{
	struct function *function = function_at(summary, stack->places[0]);
	struct call *call = &function->root;

	function->readings += stack->readings;
	function->cycles += stack->cycles;
	function->instructions += stack->instructions;
	for (size_t i = 0; stack->samples && i < stack->depth; i++) {
		if (i)
			call = call_from(call, function_at(summary, stack->places[i]));
		call->samples += stack->samples;
		call->events += stack->events;
	}
}

/* Says why an object has no names, where enough samples went without. */
static void note_missing_names(const struct summary *summary)
{
	struct profile *profile = summary->profile;

	for (struct object *object = summary->objects->by_key; object; object = object->hh.next) {
		struct call unnamed = { 0 };

		if (object->origin.kind == OBJECT_LABEL || (object->found && !object->read) ||
		    (!object->found && !object->sought_in))
			continue;
		for (const struct entry *entry = summary->all; entry; entry = entry->next)
			if (entry->start.object == object && !entry->function->named)
				unnamed.events += entry->function->root.events;
		if (profile_percent(profile, &unnamed) >= PERCENT_WORTH_A_NOTE)
			notes_add_unnamed(profile, object);
	}
}

struct profile *summarize(struct objects *objects, const struct stack_tally *tallies, size_t count,
			  const struct sample_feed_facts *facts, uint64_t duration_ns)
{
	struct summary summary = { objects, xcalloc(1, sizeof(struct profile)) };

	for (size_t i = 0; i < count; i++)
		for (const struct stack *stack = tallies[i].stacks; stack; stack = stack->hh.next)
			add_stack(&summary, stack);
	profile_sort(summary.profile);
	summary.profile->duration_ns = duration_ns;
	notes_add_facts(summary.profile, facts);
	note_missing_names(&summary);
	HASH_CLEAR(by_start, summary.by_start);
	HASH_CLEAR(by_names, summary.by_names);
	for (struct entry *entry = summary.all, *next; entry; entry = next) {
		next = entry->next;
		free(entry->names);
		free(entry);
	}
	return summary.profile;
}
