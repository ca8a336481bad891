#include "profile/spaces.h"

#include "profile/unwind_cache.h"

struct mapping {
	uint64_t start, end, offset;
	struct object *object;
};

typedef VEC(struct mapping) mappings;

struct space {
	pid_t pid;
	struct object *name, *jit;
	struct object *program; /* the first file that it mapped */
	mappings mappings;      /* in order, and apart */
	VEC(pid_t) threads;
	UT_hash_handle hh;
};

void spaces_init(struct spaces *spaces, bool load_in_background)
{
	objects_init(&spaces->objects, load_in_background);
	spaces->kernel = objects_named(&spaces->objects, OBJECT_KERNEL, "[kernel]");
	spaces->unknown = objects_named(&spaces->objects, OBJECT_LABEL, "[unknown]");
	spaces->by_pid = NULL;
	spaces->rules = NULL;
	spaces->previewed_until = 0;
}

static void free_space(struct space *space)
{
	vec_free(&space->mappings);
	vec_free(&space->threads);
	free(space);
}

void spaces_done(struct spaces *spaces)
{
	struct space *space = spaces->by_pid;

	HASH_CLEAR(hh, spaces->by_pid);
	for (struct space *next; space; space = next) {
		next = space->hh.next;
		free_space(space);
	}
	unwind_cache_free(spaces->rules);
	objects_done(&spaces->objects);
}

static struct space *find_space(const struct spaces *spaces, pid_t pid)
{
	struct space *space;

	HASH_FIND_INT(spaces->by_pid, &pid, space);
	return space;
}

static struct space *space_of(struct spaces *spaces, pid_t pid)
{
	struct space *space = find_space(spaces, pid);

	if (!space) {
		space = xcalloc(1, sizeof(*space));
		space->pid = pid;
		space->name = spaces->unknown;
		HASH_ADD_INT(spaces->by_pid, pid, space);
	}
	return space;
}

/* The index of the first mapping that ends after the address. */
static size_t first_past(const mappings *list, uint64_t address)
{
	size_t low = 0, high = list->len;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (list->items[middle].end <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Unmapping is never recorded: a new mapping takes the place of what it covers. */
static void overlay(mappings *list, struct mapping added)
{
	size_t first = first_past(list, added.start), end = first, count = 0;
	struct mapping pieces[3];

	while (end < list->len && list->items[end].start < added.end)
		end++;
	if (first < end && list->items[first].start < added.start) {
		pieces[count] = list->items[first];
		pieces[count++].end = added.start;
	}
	pieces[count++] = added;
	if (first < end && list->items[end - 1].end > added.end) {
		pieces[count] = list->items[end - 1];
		pieces[count].offset += added.end - pieces[count].start;
		pieces[count++].start = added.end;
	}
	size_t after = list->len - end;

	vec_extend(list, count);
	memmove(&list->items[first + count], &list->items[end], after * sizeof(added));
	memcpy(&list->items[first], pieces, count * sizeof(added));
	list->len = first + count + after;
}

/* A program's code is never unloaded, so anonymous code in its place is a copy on huge pages. */
static bool covers_program(const struct space *space, const struct mapping *added)
{
	const mappings *list = &space->mappings;
	size_t first = first_past(list, added->start);

	return first < list->len && list->items[first].start < added->end &&
	       list->items[first].object == space->program;
}

static struct object *jit_of(struct spaces *spaces, struct space *space)
{
	if (!space->jit)
		space->jit = objects_new_jit(&spaces->objects);
	return space->jit;
}

static void follow_mapping(struct spaces *spaces, const struct ring_record *record)
{
	struct space *space = space_of(spaces, record->pid);
	uint64_t start = record->mapping.start;
	struct mapping mapping = { start, start + record->mapping.length, record->mapping.offset,
				   objects_mapped(&spaces->objects, record) };

	if (jitdump_is_named(record->mapping.path)) {
		object_add_dump(jit_of(spaces, space), record);
	} else if (!mapping.object) {
		if (covers_program(space, &mapping))
			return;
		mapping.object = jit_of(spaces, space);
		mapping.offset = start;
	} else if (!space->program && mapping.object->symbol_file.kind == OBJECT_FILE) {
		space->program = mapping.object;
	}
	if (mapping.end > start)
		overlay(&space->mappings, mapping);
}

static void remove_thread(struct space *space, pid_t tid)
{
	vec_each(thread, &space->threads)
		if (*thread == tid)
			*thread = space->threads.items[--space->threads.len];
}

static void add_thread(struct space *space, pid_t tid)
{
	remove_thread(space, tid);
	*vec_push(&space->threads) = tid;
}

static void start_afresh(struct space *space)
{
	space->mappings.len = space->threads.len = 0;
	space->jit = space->program = NULL;
}

static void follow_fork(struct spaces *spaces, const struct ring_record *record)
{
	struct space *space = space_of(spaces, record->pid);
	bool is_process = record->pid != record->parent.pid;
	const struct space *parent = is_process ? find_space(spaces, record->parent.pid) : NULL;

	if (is_process)
		start_afresh(space);
	if (parent) {
		space->name = parent->name;
		space->program = parent->program;
		vec_each(mapping, &parent->mappings)
			*vec_push(&space->mappings) = *mapping;
	}
	add_thread(space, record->tid);
}

static void follow_name(struct spaces *spaces, const struct ring_record *record)
{
	struct space *space = space_of(spaces, record->pid);

	if (record->misc & PERF_RECORD_MISC_COMM_EXEC)
		start_afresh(space);
	if (record->tid == record->pid)
		space->name = objects_named(&spaces->objects, OBJECT_LABEL, record->name);
	add_thread(space, record->tid);
}

static void follow_exit(struct spaces *spaces, const struct ring_record *record)
{
	struct space *space = find_space(spaces, record->pid);

	if (!space)
		return;
	remove_thread(space, record->tid);
	if (!space->threads.len) {
		HASH_DEL(spaces->by_pid, space);
		free_space(space);
	}
}

void spaces_follow(struct spaces *spaces, const struct ring_record *record)
{
	if (record->kind == RECORD_MAPPING)
		follow_mapping(spaces, record);
	else if (record->kind == RECORD_FORK)
		follow_fork(spaces, record);
	else if (record->kind == RECORD_NAME)
		follow_name(spaces, record);
	else if (record->kind == RECORD_EXIT)
		follow_exit(spaces, record);
}

static const struct mapping *mapping_at(const struct spaces *spaces, pid_t pid, uint64_t address,
					enum level level)
{
	const struct space *space = level == LEVEL_USER ? find_space(spaces, pid) : NULL;
	size_t index = space ? first_past(&space->mappings, address) : 0;

	if (!space || index == space->mappings.len || space->mappings.items[index].start > address)
		return NULL;
	return &space->mappings.items[index];
}

static struct location location_in(const struct spaces *spaces, const struct mapping *mapping,
				   uint64_t address, enum level level, uint64_t time)
{
	if (level == LEVEL_KERNEL)
		return (struct location){ spaces->kernel, (uintptr_t)address };
	if (!mapping)
		return (struct location){ spaces->unknown, 0 };
	uint64_t offset = object_offset_at(&spaces->objects, mapping->object,
					   address - mapping->start + mapping->offset, time);

	return (struct location){ mapping->object, (uintptr_t)offset };
}

struct location spaces_look_up(const struct spaces *spaces, const struct ring_record *sample,
			       uint64_t address, enum level level)
{
	return location_in(spaces, mapping_at(spaces, sample->pid, address, level), address, level,
			   sample->time);
}

struct location spaces_locate(struct spaces *spaces, const struct ring_record *sample,
			      uint64_t address, enum level level)
{
	const struct mapping *mapping = mapping_at(spaces, sample->pid, address, level);

	if (mapping)
		object_find(&spaces->objects, mapping->object,
			    &(struct task_mapping){ sample->pid, sample->tid, mapping->start,
						    mapping->end });
	return location_in(spaces, mapping, address, level, sample->time);
}

struct object *spaces_process(struct spaces *spaces, const struct ring_record *sample)
{
	const struct space *space = find_space(spaces, sample->pid);

	return space ? space->name : spaces->unknown;
}
