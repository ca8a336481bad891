#include "profile/object.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "process/signals.h"
#include "profile/elf_symbols.h"
#include "profile/maps.h"
#include "util/clock.h"
#include "util/text.h"

#define REREAD_PAUSES 50 /* a JIT's growing map may take one part in this many of a CPU */

/* Reads an object's symbols on a detached thread. */
struct loader {
	atomic_bool done;
	/* The loading thread owns these members until `done` is set. */
	struct symbol_file symbol_file;
	struct symtab table;
	struct code_file *dump_file;
	struct jitdump dump;
	off_t dump_size;
	bool changed, dump_changed;
	uint64_t cpu_ns;
	char *path;
	atomic_int users;
};

/* Frees it, with what is left in it, now or when its thread ends. */
static void loader_release(struct loader *loader)
{
	if (!loader || --loader->users)
		return;
	symbol_file_done(&loader->symbol_file);
	symtab_done(&loader->table);
	code_file_release(loader->dump_file);
	jitdump_done(&loader->dump);
	free(loader->path);
	free(loader);
}

static void load(struct loader *loader)
{
	uint64_t before = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	struct stat status;

	if (loader->dump_file && !fstat(loader->dump_file->fd, &status) &&
	    status.st_size != loader->dump_size) {
		loader->dump_size = status.st_size;
		loader->dump_changed = jitdump_read(loader->dump_file->fd, &loader->dump);
	}
	loader->changed = symbol_file_read(&loader->symbol_file, loader->path, &loader->table);
	loader->cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - before;
	loader->done = true;
}

static void *run_loader(void *loader)
{
	load(loader);
	loader_release(loader);
	return NULL;
}

/* Takes over the descriptors of the object's symbol_file. */
static void start_loader(struct object *object, bool in_background)
{
	struct loader *loader = object->loader = xcalloc(1, sizeof(*loader));

	loader->symbol_file = object->symbol_file;
	symbol_file_disown(&object->symbol_file);
	loader->path = xstrdup(object->path);
	if (object->symbol_file.kind == OBJECT_JIT)
		loader->dump_file = code_file_hold(object->code);
	loader->dump_size = object->dump_size;
	loader->users = 2;
	if (!in_background || start_thread(NULL, run_loader, loader)) {
		load(loader);
		loader->users = 1;
	}
}

void objects_init(struct objects *objects, bool in_background)
{
	*objects = (struct objects){ .in_background = in_background, .since = time(NULL) };
}

void objects_done(struct objects *objects)
{
	struct object *object = objects->by_key;

	HASH_CLEAR(hh, objects->by_key);
	for (struct object *next; object; object = next) {
		next = object->hh.next;
		loader_release(object->loader);
		symbol_file_done(&object->symbol_file);
		symtab_done(&object->table);
		line_table_free(object->lines);
		code_file_release(object->code);
		jitdump_done(&object->dump);
		vec_free(&object->times.spans);
		free(object->path);
		free(object->key);
		free(object);
	}
}

/* Takes over the key. */
static struct object *intern(struct objects *objects, enum object_kind kind, const char *path,
			     char *key)
{
	struct object *object;

	HASH_FIND_STR(objects->by_key, key, object);
	if (object) {
		free(key);
		return object;
	}
	object = xcalloc(1, sizeof(*object));
	object->path = xstrdup(path);
	object->key = key;
	object->symbol_file =
		(struct symbol_file){ .kind = kind, .fd = -1, .directory = -1, .mounts = -1 };
	object->found = kind != OBJECT_FILE && kind != OBJECT_JIT;
	object->read = kind == OBJECT_LABEL;
	HASH_ADD_KEYPTR(hh, objects->by_key, key, strlen(key), object);
	return object;
}

struct object *objects_named(struct objects *objects, enum object_kind kind, const char *name)
{
	return intern(objects, kind, name, xasprintf("%d %s", kind, name));
}

struct object *objects_new_jit(struct objects *objects)
{
	return intern(objects, OBJECT_JIT, "[anonymous]",
		      xasprintf("jit %u", objects->jit_count++));
}

struct object *objects_mapped(struct objects *objects, const struct ring_record *record)
{
	const struct file_identity *file = &record->mapping.file;
	const char *path = record->mapping.path;
	char id[2 * BUILD_ID_SIZE + 1] = "";

	/* A JIT shares a memfd between two mappings; a program that runs from one does not. */
	if (maps_is_anonymous(path) ||
	    (text_after(path, "/memfd:") && record->mapping.flags & MAP_SHARED))
		return NULL;
	/* The vDSO of a 32-bit process is not the one that a 64-bit ptop can read. */
	if (!strcmp(path, "[vdso]") && (record->mapping.start > UINT32_MAX) == (sizeof(long) > 4))
		return objects_named(objects, OBJECT_VDSO, path);
	if (*path != '/')
		return objects_named(objects, OBJECT_LABEL, path);
	for (size_t i = 0; i < file->build_id_size; i++)
		text_append(id, sizeof(id), "%02x", file->build_id[i]);
	struct object *object =
		intern(objects, OBJECT_FILE, path,
		       xasprintf("file %x:%x %" PRIu64 " %" PRIu64 " %s %s", file->major,
				 file->minor, file->inode, file->generation, id, path));

	object->file = *file;
	return object;
}

void object_find(struct objects *objects, struct object *object, const struct task_mapping *mapping)
{
	if (object->found || object->sought_in == mapping->pid)
		return;
	object->sought_in = mapping->pid;
	if (object->symbol_file.kind == OBJECT_JIT)
		symbol_file_find_jit(&object->symbol_file, mapping, objects->since);
	else if (!elf_symbols_missing())
		symbol_file_find(&object->symbol_file, object->path, &object->file, mapping);
	object->found = object->symbol_file.kind == OBJECT_JIT || object->symbol_file.fd >= 0;
}

void object_add_dump(struct object *jit, const struct ring_record *mapping)
{
	if (!jit->code)
		jit->code = symbol_file_open_dump(mapping);
}

static bool collect(struct object *object)
{
	struct loader *loader = object->loader;
	bool changed = loader->changed || loader->dump_changed || !object->read;

	object->symbol_file = loader->symbol_file;
	symbol_file_disown(&loader->symbol_file);
	if (loader->changed) {
		symtab_done(&object->table);
		object->table = loader->table;
		loader->table = (struct symtab){ 0 };
	}
	if (loader->dump_changed) {
		jitdump_done(&object->dump);
		object->dump = loader->dump;
		loader->dump = (struct jitdump){ 0 };
	}
	object->dump_size = loader->dump_size;
	object->read = true;
	object->reread_due = now_ns() + NS_PER_S / 2 + REREAD_PAUSES * loader->cpu_ns;
	object->loader = NULL;
	loader_release(loader);
	return changed;
}

/* Reads the object's symbols, or starts a thread to. Returns false until they can be searched. */
static bool prepare(struct objects *objects, struct object *object)
{
	enum object_kind kind = object->symbol_file.kind;
	bool stale = kind == OBJECT_JIT && objects->in_background && !object->loader &&
		     now_ns() >= object->reread_due;

	if (!object->found || (object->read && !stale))
		return true;
	if (object->loader)
		return false;
	if (objects->lines != LINES_UNUSED && (kind == OBJECT_FILE || kind == OBJECT_VDSO))
		object->code = symbol_file_code(&object->symbol_file, object->path);
	if (objects->lines != LINES_UNUSED && kind == OBJECT_FILE)
		object->lines = line_table_new(object->code);
	start_loader(object, objects->in_background);
	if (objects->in_background)
		objects->loading++;
	else
		collect(object);
	return object->read;
}

struct code_place object_look_up(struct objects *objects, struct object *object, uint64_t offset)
{
	struct code_place place = { .ready = prepare(objects, object), .offset = offset };

	if (object->symbol_file.kind == OBJECT_JIT) {
		struct time_span span = jit_times_unmark(&object->times, &place.offset);
		const struct jit_code *code =
			jitdump_find(&object->dump, place.offset, span.from, span.to);

		if (code)
			return (struct code_place){
				true,         object->dump.names.items + code->name,
				object->code, place.offset - code->address + code->offset,
				code->offset, code->size
			};
	} else {
		place.file = object->code;
	}
	const struct symbol *symbol = symtab_find(&object->table, place.offset);

	if (symbol) {
		place.name = symtab_name(&object->table, symbol);
		place.start = symbol->start;
		place.size = symbol->size;
	}
	return place;
}

void object_want_lines(struct objects *objects, struct object *object, uint64_t offset)
{
	if (object->symbol_file.kind == OBJECT_FILE && !object->lines)
		prepare(objects, object);
	if (object->lines)
		line_table_want(object->lines, offset);
}

void objects_find_lines(struct objects *objects, uint64_t deadline)
{
	VEC(struct object *) started = { 0 };

	for (struct object *object = objects->by_key; object; object = object->hh.next)
		if (object->lines && line_table_start(object->lines))
			*vec_push(&started) = object;
	vec_each(each, &started) {
		struct object *object = *each;

		if (!line_table_wait(object->lines, deadline) && !object->has_had_lines) {
			object->awaits_lines = true;
			objects->loading++;
		}
		object->has_had_lines = true;
	}
	vec_free(&started);
}

bool objects_collect(struct objects *objects)
{
	bool changed = false;

	for (struct object *object = objects->by_key; object && objects->loading;
	     object = object->hh.next) {
		if (object->loader && object->loader->done) {
			changed |= collect(object);
			objects->loading--;
		}
		if (object->awaits_lines && line_table_wait(object->lines, 0)) {
			object->awaits_lines = false;
			changed = true;
			objects->loading--;
		}
	}
	return changed;
}
