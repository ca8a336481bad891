#include "profile/object.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>

#include "process/signals.h"
#include "profile/elf_symbols.h"
#include "util/clock.h"
#include "util/text.h"

#define REREAD_PAUSES 50 /* a JIT's growing map may take one part in this many of a CPU */

/* Reads an object's symbols on a detached thread. */
struct loader {
	atomic_bool done;
	/* The loading thread owns these members until `done` is set. */
	struct symbol_file symbol_file;
	struct symtab table;
	bool changed;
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
	free(loader->path);
	free(loader);
}

static void load(struct loader *loader)
{
	uint64_t before = clock_ns(CLOCK_THREAD_CPUTIME_ID);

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

/* Takes over the symbol_file's descriptors. */
static struct loader *loader_start(const struct symbol_file *symbol_file, const char *path)
{
	struct loader *loader = xcalloc(1, sizeof(*loader));

	loader->symbol_file = *symbol_file;
	loader->path = xstrdup(path);
	loader->users = 2;
	if (start_thread(NULL, run_loader, loader)) {
		load(loader);
		loader->users = 1;
	}
	return loader;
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

static bool is_anonymous(const char *path)
{
	static const char *const prefixes[] = { "//anon", "/dev/zero", "/anon_hugepage", "/SYSV",
						"[anon",  "[heap]",    "[stack" };

	for (size_t i = 0; i < ARRAY_LEN(prefixes); i++)
		if (text_after(path, prefixes[i]))
			return true;
	return false;
}

struct object *objects_mapped(struct objects *objects, const struct ring_record *record)
{
	const struct file_identity *file = &record->mapping.file;
	const char *path = record->mapping.path;
	char id[2 * BUILD_ID_SIZE + 1] = "";

	/* A JIT shares a memfd between two mappings; a program that runs from one does not. */
	if (is_anonymous(path) ||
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

bool object_prepare(struct objects *objects, struct object *object)
{
	bool stale = object->symbol_file.kind == OBJECT_JIT && objects->in_background &&
		     !object->loader && now_ns() >= object->reread_due;

	if (!object->found || (object->read && !stale))
		return true;
	if (!objects->in_background) {
		symbol_file_read(&object->symbol_file, object->path, &object->table);
		object->read = true;
	} else if (!object->loader) {
		object->loader = loader_start(&object->symbol_file, object->path);
		symbol_file_disown(&object->symbol_file);
		objects->loading++;
	}
	return object->read;
}

static bool collect(struct object *object)
{
	struct loader *loader = object->loader;
	bool changed = loader->changed || !object->read;

	object->symbol_file = loader->symbol_file;
	symbol_file_disown(&loader->symbol_file);
	if (loader->changed) {
		symtab_done(&object->table);
		object->table = loader->table;
		loader->table = (struct symtab){ 0 };
	}
	object->read = true;
	object->reread_due = now_ns() + NS_PER_S / 2 + REREAD_PAUSES * loader->cpu_ns;
	object->loader = NULL;
	loader_release(loader);
	return changed;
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
	}
	return changed;
}
