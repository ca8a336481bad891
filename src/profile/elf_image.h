/*
 * An ELF file and the places of its code. Files are read and never mapped, since ptop would get
 * SIGBUS if someone shortened one.
 */
#pragma once

#include "profile/elfutils.h"
#include "util/vec.h"

struct elf_image {
	Elf *elf;
	VEC(GElf_Phdr) code; /* the executable segments */
	char *memory;        /* the vDSO's bytes */
	size_t size;
};

/* These fail unless it is a program or a library. Call elf_image_done in either case. */
bool elf_image_open(struct elf_image *image, int fd);
bool elf_image_open_vdso(struct elf_image *image);
void elf_image_done(struct elf_image *image);

/* Between addresses as the file was linked and offsets in it. False outside its code. */
bool elf_image_offset(const struct elf_image *image, uint64_t address, uint64_t *offset);
bool elf_image_address(const struct elf_image *image, uint64_t offset, uint64_t *address);

/* The descriptor of its separate debug file, or -1. `path` and `root` are as in a code_file. */
int elf_image_open_debug_file(const struct elf_image *image, const char *path, int root);
