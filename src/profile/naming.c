#include "profile/naming.h"

#include <fnmatch.h>
#include <inttypes.h>

#include "profile/elf_symbols.h"
#include "util/clock.h"
#include "util/hash.h"
#include "util/text.h"

#define WHOLE_OBJECT UINT64_MAX
#define PERCENT_WORTH_A_NOTE 1
#define PERCENT_WORTH_ADVICE 10
/* Once a file's debug information is open, a second's new addresses take far less than this. */
#define WAIT_FOR_LINES (5 * NS_PER_MS)

/* An object and an offset, or an inlined function's file and name. It has no padding. */
struct key {
	uint64_t owner, which;
};

/* A function by where it starts; and by its names, since two objects can be one file. */
struct entry {
	struct key start;
	char *names;
	struct function *function;
	UT_hash_handle by_start, by_names;
	struct entry *next;
};

/* The events in an object, and those of them that went without names or lines. */
struct gaps {
	struct object *object;
	struct weight all, names, lines;
	const struct stack *latest; /* that was added to `names` */
	uint64_t heaviest;          /* the events of a stack of `pid`, the heaviest */
	pid_t pid;
	UT_hash_handle hh;
};

/* The frames at one address. */
struct site {
	struct key key;
	size_t first, count; /* among the profile's frames */
	struct gaps *gaps;
	bool lacks_lines;
	UT_hash_handle hh;
};

struct text {
	char *text;
	UT_hash_handle hh;
};

struct naming {
	struct objects *objects;
	struct profile *profile;
	struct entry *by_start, *by_names, *all;
	struct site *sites;
	struct gaps *gaps;
	struct text *texts;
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

static void find_lines(struct objects *objects, const struct stack_histogram *histograms,
		       size_t count)
{
	for (size_t i = 0; i < count; i++)
		for (const struct stack *stack = histograms[i].stacks; stack;
		     stack = stack->hh.next)
			for (size_t level = 0; level < stack->depth; level++)
				object_want_lines(objects, stack->locations[level].object,
						  stack->locations[level].offset);
	objects_find_lines(objects, objects->in_background ? now_ns() + WAIT_FOR_LINES : NEVER);
}

struct naming *naming_begin(struct objects *objects, const struct stack_histogram *histograms,
			    size_t count, struct profile *profile)
{
	struct naming *naming = xcalloc(1, sizeof(*naming));

	naming->objects = objects;
	naming->profile = profile;
	if (objects->lines != LINES_UNUSED)
		find_lines(objects, histograms, count);
	return naming;
}

const char *naming_text(struct naming *naming, const char *text)
{
	struct text *kept;

	if (!text)
		return NULL;
	HASH_FIND_STR(naming->texts, text, kept);
	if (!kept) {
		kept = xcalloc(1, sizeof(*kept));
		kept->text = *vec_push(&naming->profile->texts) = xstrdup(text);
		HASH_ADD_KEYPTR(hh, naming->texts, kept->text, strlen(text), kept);
	}
	return kept->text;
}

static struct function *known_function(const struct naming *naming, struct key start)
{
	struct entry *entry;

	HASH_FIND(by_start, naming->by_start, &start, sizeof(start), entry);
	return entry ? entry->function : NULL;
}

/* Takes over the function's texts. `which` tells apart an object's functions of one name. */
static struct function *add_function(struct naming *naming, struct key start, uint64_t which,
				     struct function function)
{
	struct entry *entry = xcalloc(1, sizeof(*entry)), *same;

	entry->start = start;
	entry->names = xasprintf("%d %" PRIx64 " %zu %s%s", function.inlined, which,
				 strlen(function.object), function.object, function.symbol);
	entry->next = naming->all;
	naming->all = entry;
	HASH_ADD(by_start, naming->by_start, start, sizeof(start), entry);
	size_t length = strlen(entry->names);

	HASH_FIND(by_names, naming->by_names, entry->names, length, same);
	if (same) {
		entry->function = same->function;
		free(function.symbol);
		free(function.object);
		return entry->function;
	}
	entry->function = xcalloc(1, sizeof(function));
	*entry->function = function;
	*vec_push(&naming->profile->functions) = entry->function;
	HASH_ADD_KEYPTR(by_names, naming->by_names, entry->names, length, entry);
	return entry->function;
}

static struct function *inlined_function(struct naming *naming, const struct object *object,
					 const struct source_place *place)
{
	struct key start = { place->function_file ? (uintptr_t)place->function_file
						  : (uintptr_t)object->lines,
			     (uintptr_t)place->name };
	struct function *known = known_function(naming, start);

	if (known)
		return known;
	const char *file = naming_text(naming, place->function_file);

	/* Units spell a header's path in many ways, so its line stands in for it. */
	return add_function(naming, start, place->function_line,
			    (struct function){ .symbol = demangle(place->name),
					       .object = xstrdup(object->path),
					       .named = true,
					       .inlined = true,
					       .file = file,
					       .line = place->function_line });
}

static struct function *holding_function(struct naming *naming, const struct object *object,
					 const struct code_place *place, struct key start)
{
	enum object_kind kind = object->symbol_file.kind;
	bool is_jit = kind == OBJECT_JIT;

	if (!place->size && (!place->ready || (kind != OBJECT_FILE && kind != OBJECT_VDSO)))
		start.which = WHOLE_OBJECT;
	else if (place->size)
		start.which = place->start;
	struct function *known = known_function(naming, start);

	if (known)
		return known;
	struct function function = {
		.object = xstrdup(!is_jit || !place->name ? object->path
				  : place->file           ? place->file->path
							  : object->symbol_file.map_path),
		.named = place->name,
		.has_offset = !place->name && start.which != WHOLE_OBJECT,
		.kernel = kind == OBJECT_KERNEL,
		.offset = is_jit ? 0 : start.which, /* A JIT compiles a function many times. */
	};

	if (place->name)
		function.symbol = demangle(place->name);
	else if (function.has_offset)
		function.symbol =
			xasprintf("%s+%#" PRIx64, basename(object->path), function.offset);
	else
		function.symbol = xstrdup(place->ready ? object->path : "[reading symbols]");
	return add_function(naming, start, function.offset, function);
}

static struct gaps *gaps_of(struct naming *naming, struct object *object)
{
	struct gaps *gaps;

	HASH_FIND_PTR(naming->gaps, &object, gaps);
	if (!gaps) {
		gaps = xcalloc(1, sizeof(*gaps));
		gaps->object = object;
		HASH_ADD_PTR(naming->gaps, object, gaps);
	}
	return gaps;
}

static void add_frame(struct naming *naming, struct function *function,
		      const struct code_place *code, const struct source_place *source)
{
	struct stack_frame *frame = xcalloc(1, sizeof(*frame));

	*frame = (struct stack_frame){ .function = function,
				       .address = code->offset,
				       .file = naming_text(naming, source->file),
				       .line = source->file ? source->line : 0,
				       .index = naming->profile->frames.len,
				       .code = { code_file_hold(code->file), code->start,
						 code->size } };
	*vec_push(&naming->profile->frames) = frame;
}

static void add_frames(struct naming *naming, struct site *site, const struct code_place *place)
{
	const struct object *object = site->gaps->object;
	const source_places *sources =
		object->lines ? line_table_find(object->lines, place->offset) : NULL;
	struct function *function = holding_function(naming, object, place, site->key);
	struct source_place outermost = { 0 };

	site->lacks_lines = object->lines && !sources;
	for (size_t i = 0; sources && i < sources->len; i++) {
		const struct source_place *source = &sources->items[i];

		if (source->name)
			add_frame(naming, inlined_function(naming, object, source), place, source);
		else
			outermost = *source;
	}
	if (!function->file) {
		function->file = naming_text(naming, outermost.function_file);
		function->line = outermost.function_line;
	}
	add_frame(naming, function, place, &outermost);
}

static struct site *known_site(const struct naming *naming, struct key key)
{
	struct site *site;

	HASH_FIND_BYHASHVALUE(hh, naming->sites, &key, sizeof(key), hash_words(&key, sizeof(key)),
			      site);
	return site;
}

static const struct site *site_at(struct naming *naming, struct location location)
{
	struct object *object = location.object;
	struct key key = { (uintptr_t)object, location.offset };
	/* A JIT's address means nothing until its time has been looked up. */
	struct site *site = object->symbol_file.kind == OBJECT_JIT ? NULL : known_site(naming, key);

	if (site)
		return site;
	struct code_place place = object_look_up(naming->objects, object, location.offset);

	key.which = place.offset;
	if (object->symbol_file.kind == OBJECT_JIT && place.file)
		key.owner = (uintptr_t)place.file;
	site = known_site(naming, key);
	if (site)
		return site;
	site = xcalloc(1, sizeof(*site));
	site->key = key;
	site->gaps = gaps_of(naming, object);
	site->first = naming->profile->frames.len;
	add_frames(naming, site, &place);
	site->count = naming->profile->frames.len - site->first;
	HASH_ADD_BYHASHVALUE(hh, naming->sites, key, sizeof(key), hash_words(&key, sizeof(key)),
			     site);
	return site;
}

void naming_frames(struct naming *naming, const struct stack *stack, frame_list *frames)
{
	frames->len = 0;
	for (size_t level = 0; level < stack->depth; level++) {
		const struct site *site = site_at(naming, stack->locations[level]);
		struct gaps *gaps = site->gaps;

		for (size_t i = 0; i < site->count; i++)
			*vec_push(frames) = naming->profile->frames.items[site->first + i];
		/* Generated code is often the only caller that the user knows. */
		if (!frames->items[frames->len - 1]->function->named && gaps->latest != stack &&
		    (!level || gaps->object->symbol_file.kind == OBJECT_JIT)) {
			gaps->names.events += stack->events;
			gaps->latest = stack;
		}
		if (level)
			continue;
		gaps->all.events += stack->events;
		gaps->lines.events += site->lacks_lines ? stack->events : 0;
		if (stack->pid && stack->events >= gaps->heaviest) {
			gaps->heaviest = stack->events;
			gaps->pid = stack->pid;
		}
	}
}

static void note_unnamed_jit(struct profile *profile, const struct object *object)
{
	const struct symbol_file *file = &object->symbol_file;
	bool has_map = !file->problem;

	/* Java's map lists only what had been compiled when it was written. */
	if (file->runtime > RUNTIME_PYTHON &&
	    (file->runtime == RUNTIME_JAVA || (!has_map && !object->code)))
		profile_keep_note(profile, runtime_advice(file->runtime, object->sought_in, NULL));
	if (object->code)
		profile_note(profile, "%s does not name all of its code (a JIT may write it late)",
			     object->code->path);
	else if (!has_map && (file->has_map || file->runtime <= RUNTIME_PYTHON))
		profile_note(profile, "no names for generated code: %s", file->problem);
}

static void note_unnamed(struct profile *profile, const struct object *object)
{
	enum object_kind kind = object->symbol_file.kind;
	const char *missing =
		kind == OBJECT_FILE || kind == OBJECT_VDSO ? elf_symbols_missing() : NULL;

	if (kind == OBJECT_LABEL || (object->found ? !object->read : !object->sought_in))
		return;
	if (kind == OBJECT_JIT)
		note_unnamed_jit(profile, object);
	else if (missing)
		profile_note(profile, "no names: %s", missing);
	else if (!fnmatch("*.dll", object->path, 0))
		profile_note(profile,
			     "no names for %s (if .NET precompiled it, start process %d with "
			     "DOTNET_ReadyToRun=0 and DOTNET_PerfMapEnabled=1)",
			     object->path, object->sought_in);
	else if (object->symbol_file.problem)
		profile_note(profile, "no names for %s: %s", object->path,
			     object->symbol_file.problem);
	else if (kind == OBJECT_FILE)
		profile_note(profile, "names are missing from %s (install its debug symbols)",
			     object->path);
}

static void note_no_lines(const struct naming *naming, const struct object *object)
{
	const char *problem = line_table_problem(object->lines);

	if (!problem)
		profile_note(naming->profile, "reading the lines and inlined functions of %s",
			     object->path);
	else if (naming->objects->lines == LINES_NEEDED)
		profile_note(naming->profile, "%s", problem);
}

static bool names_python_functions(const struct profile *profile)
{
	vec_each(function, &profile->functions)
		if (text_after((*function)->symbol, "py::"))
			return true;
	return false;
}

static void note_gaps(const struct naming *naming, const struct gaps *gaps)
{
	struct profile *profile = naming->profile;
	const struct object *object = gaps->object;

	if (runtime_of_file(object->path) == RUNTIME_PYTHON &&
	    object->symbol_file.kind == OBJECT_FILE &&
	    profile_percent(profile, &gaps->all) >= PERCENT_WORTH_ADVICE &&
	    !names_python_functions(profile))
		profile_keep_note(profile, runtime_advice(RUNTIME_PYTHON,
							  gaps->pid ? gaps->pid : object->sought_in,
							  object->path));
	if (profile_percent(profile, &gaps->names) >= PERCENT_WORTH_A_NOTE)
		note_unnamed(profile, object);
	if (profile_percent(profile, &gaps->lines) >= PERCENT_WORTH_A_NOTE)
		note_no_lines(naming, object);
}

static int compare_gaps(const struct gaps *a, const struct gaps *b)
{
	return ORDER(b->all.events, a->all.events);
}

void naming_end(struct naming *naming)
{
	HASH_SORT(naming->gaps, compare_gaps);
	for (const struct gaps *gaps = naming->gaps; gaps; gaps = gaps->hh.next)
		note_gaps(naming, gaps);
	free_table(naming->sites);
	free_table(naming->gaps);
	free_table(naming->texts);
	HASH_CLEAR(by_start, naming->by_start);
	HASH_CLEAR(by_names, naming->by_names);
	for (struct entry *entry = naming->all, *next; entry; entry = next) {
		next = entry->next;
		free(entry->names);
		free(entry);
	}
	free(naming);
}
