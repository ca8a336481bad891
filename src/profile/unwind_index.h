/* The extents of functions, from the index for exceptions that even a stripped file keeps. */
#pragma once

#include <gelf.h>

typedef void extent_visitor(uint64_t address, uint64_t size, void *context);

/* `segment` is PT_GNU_EH_FRAME. An index in an unusual encoding gives nothing. */
void unwind_index_each(Elf *elf, const GElf_Phdr *segment, extent_visitor *visit, void *context);
