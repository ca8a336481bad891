/* Reads an object's symbols on a detached thread. */
#pragma once

#include <stdatomic.h>

#include "profile/symbol_file.h"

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

/* Takes over the symbol_file's descriptors. */
struct loader *loader_start(const struct symbol_file *symbol_file, const char *path);

/* Frees it, with what is left in it, now or when its thread ends. */
void loader_release(struct loader *loader);

/* Runs a thread that takes no signals and is never joined. False if none can be made. */
bool run_detached(void *(*run)(void *), void *argument);
