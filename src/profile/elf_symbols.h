/* Reads the functions of ELF files, by file offset. Without libdw, elf_absent.c finds none. */
#pragma once

#include "counter/ring_record.h"
#include "profile/code_file.h"
#include "profile/symtab.h"

/* NULL if symbols can be read, and otherwise why not. */
const char *elf_symbols_missing(void);

bool elf_has_build_id(int fd, const uint8_t *id, size_t size);

/*
 * Both give NULL, or what is wrong with the file. `fd` is closed. A separate debug file is looked
 * for under the directory `root` unless that is -1, and then under ptop's own.
 */
const char *elf_symbols_read(int fd, const char *path, int root, struct symtab *table);
const char *elf_symbols_read_vdso(struct symtab *table);

struct machine_code {
	uint8_t *bytes;
	size_t size;
	uint64_t address; /* as it was linked */
	unsigned machine; /* ELF's number for it */
};

/* Fills the caller's `bytes` with `size` of them, from that offset in the file. */
bool elf_read_code(const struct code_file *file, uint64_t offset, struct machine_code *code);

/* A name to free: as in the source for C++ and Rust, and otherwise as it is. */
char *demangle(const char *name);
