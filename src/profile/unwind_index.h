/* The extents of functions, from the index for exceptions that even a stripped file keeps. */
#pragma once

#include <gelf.h>

typedef void extent_visitor(uint64_t address, uint64_t size, void *context);

/* `index` is the PT_GNU_EH_FRAME segment. One in an unusual encoding gives nothing. */
void unwind_index_each(Elf *elf, const GElf_Phdr *index, extent_visitor *visit, void *context);
