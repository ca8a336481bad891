/*
 * An object holds code: it is a file, the kernel or a JIT's memory. Its symbols are read on demand.
 */
#pragma once

#include <uthash.h>

#include "profile/jit_times.h"
#include "profile/jitdump.h"
#include "profile/line_table.h"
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
	struct code_file *code; /* a JIT's dump; or the object's file, if lines are used */
	struct line_table *lines;
	bool awaits_lines, has_had_lines; /* Only the first are worth a new profile at once. */
	struct jitdump dump;
	off_t dump_size;
	struct jit_times times;
	UT_hash_handle hh;
};

enum line_use {
	LINES_UNUSED,
	LINES_WANTED, /* Frames get their lines, inlined functions and code, where those are known.
		       */
	LINES_NEEDED, /* A note also says where they are not. */
};

struct objects {
	struct object *by_key;
	bool in_background;
	enum line_use lines;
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

/* Gives a JIT the dump that its process has mapped. */
void object_add_dump(struct object *jit, const struct ring_record *mapping);

/* The offset by which to know a sample's address. In a JIT with a dump, it holds the time too. */
static inline uint64_t object_offset_at(const struct objects *objects, struct object *object,
					uint64_t offset, uint64_t time)
{
	if (object->symbol_file.kind != OBJECT_JIT || !object->code)
		return offset;
	return jit_times_mark(&object->times, offset, time, objects->in_background);
}

/* An offset, and the function that it is in. */
struct code_place {
	bool ready;             /* False while a thread reads the symbols. */
	const char *name;       /* or NULL */
	struct code_file *file; /* that has its instructions, or NULL */
	uint64_t offset;        /* in that file, if there is one */
	uint64_t start, size;   /* both 0 if the function is unknown */
};

/* Reads the object's symbols on first use, or starts a thread to. */
struct code_place object_look_up(struct objects *objects, struct object *object, uint64_t offset);

/* The second has threads find what the first asked for, and waits for them until the deadline. */
void object_want_lines(struct objects *objects, struct object *object, uint64_t offset);
void objects_find_lines(struct objects *objects, uint64_t deadline);

/* Takes the symbols that threads have finished reading. Returns true if there were any. */
bool objects_collect(struct objects *objects);
