/* The file that holds an object's symbols. It is opened while the process lives, and kept open. */
#pragma once

#include <time.h>

#include "counter/ring_record.h"
#include "profile/code_file.h"
#include "profile/runtime.h"
#include "profile/symtab.h"

enum object_kind {
	OBJECT_LABEL, /* only a name */
	OBJECT_FILE,
	OBJECT_VDSO,
	OBJECT_KERNEL,
	OBJECT_JIT, /* a process's anonymous code */
};

struct symbol_file {
	enum object_kind kind;
	int fd;        /* a file's, or -1 */
	int directory; /* a file's root or a JIT's /tmp, where that is not ptop's own; or -1 */
	int mounts;    /* Holding the mount namespace keeps the mounts under that root. */
	struct timespec modified;
	const char *problem;
	char map_path[32]; /* the rest is for a JIT */
	uid_t owner;
	time_t born;
	off_t size_read;
	bool has_map; /* even one that is not believed */
	enum runtime runtime;
};

/* A mapping, as one thread has it. */
struct task_mapping {
	pid_t pid, tid;
	uint64_t start, end;
};

void symbol_file_find(struct symbol_file *symbol_file, const char *path,
		      const struct file_identity *file, const struct task_mapping *mapping);

/* `since` is a time at which the process did not yet exist, for when it has already ended. */
void symbol_file_find_jit(struct symbol_file *symbol_file, const struct task_mapping *mapping,
			  time_t since);

/* The jitdump that a process has mapped, or NULL if it is out of reach. */
struct code_file *symbol_file_open_dump(const struct ring_record *mapping);

/* A file's or the vDSO's code. Call it before the symbols are read. */
struct code_file *symbol_file_code(const struct symbol_file *symbol_file, const char *path);

/*
 * Reads the symbols, which may be slow, and sets `problem`. Returns false if a JIT's map has not
 * changed.
 */
bool symbol_file_read(struct symbol_file *symbol_file, const char *path, struct symtab *table);
void symbol_file_done(struct symbol_file *symbol_file);

/* Call this when a copy of the struct has taken over the descriptors. */
static inline void symbol_file_disown(struct symbol_file *symbol_file)
{
	symbol_file->fd = symbol_file->directory = symbol_file->mounts = -1;
}
