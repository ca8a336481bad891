/* An open file of machine code. It is shared by whatever may yet read its lines or instructions. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <time.h>

enum code_format {
	CODE_ELF,
	CODE_VDSO, /* It has no descriptor: ptop reads its own copy. */
	CODE_JITDUMP,
};

struct code_file {
	enum code_format format;
	char *path;
	int fd;
	int root;   /* its process's root directory, or -1 if that is ptop's */
	int mounts; /* Holding the mount namespace keeps the mounts under that root. */
	struct timespec modified;
	atomic_int users;
};

/* The copy has a path and descriptors of its own, and one user. */
struct code_file *code_file_copy(const struct code_file *original);

/* Both accept NULL. */
struct code_file *code_file_hold(struct code_file *file);
void code_file_release(struct code_file *file);

bool code_file_is_overwritten(const struct code_file *file);
