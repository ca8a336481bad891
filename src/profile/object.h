/*
 * An object holds code: it is a file, the kernel or a JIT's memory. Its symbols are read on demand.
 */
#pragma once

#include <uthash.h>

#include "profile/symbol_file.h"

struct object {
	char *path;
	char *key;
	struct file_identity file;
	struct symbol_file symbol_file;
	pid_t sought_in; /* the process through which it was last looked for */
	bool found, read;
	struct loader *loader;
	uint64_t reread_due;
	struct symtab table;
	UT_hash_handle hh;
};

struct objects {
	struct object *by_key;
	bool in_background;
	time_t since;
	unsigned jit_count;
	unsigned loading; /* objects that a thread is reading */
};

void objects_init(struct objects *objects, bool in_background);
void objects_done(struct objects *objects);

/* The object of a mapping, or NULL if it is anonymous memory. */
struct object *objects_mapped(struct objects *objects, const struct ring_record *record);
struct object *objects_named(struct objects *objects, enum object_kind kind, const char *name);
struct object *objects_new_jit(struct objects *objects);

/*
 * Opens the object's file through /proc. Call it for each sample, while the process may still
 * exist.
 */
void object_find(struct objects *objects, struct object *object,
		 const struct task_mapping *mapping);

/* Reads the object's symbols, or starts a thread to. Returns false until they can be searched. */
bool object_prepare(struct objects *objects, struct object *object);

/* Takes the symbols that threads have finished reading. Returns true if there were any. */
bool objects_collect(struct objects *objects);
