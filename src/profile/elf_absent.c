/* In place of elf_symbols.c, debug_info.c and demangle.c, in a build without their libraries. */
#include <unistd.h>

#include "profile/debug_info.h"
#include "profile/elf_symbols.h"

const char *elf_symbols_missing(void)
{
	return "this ptop was built without libdw and libiberty (rebuild with -Dsymbols=enabled)";
}

bool elf_has_build_id(int fd, const uint8_t *id, size_t size)
{
	(void)fd, (void)id, (void)size;
	return false;
}

const char *elf_symbols_read(int fd, const char *path, int root, struct symtab *table)
{
	(void)path, (void)root, (void)table;
	close(fd);
	return NULL;
}

const char *elf_symbols_read_vdso(struct symtab *table)
{
	(void)table;
	return NULL;
}

bool elf_read_code(const struct code_file *file, uint64_t offset, struct machine_code *code)
{
	(void)file, (void)offset, (void)code;
	return false;
}

struct debug_info *debug_info_open(const struct code_file *file, char **why)
{
	(void)file;
	*why = xstrdup(elf_symbols_missing());
	return NULL;
}

void debug_info_close(struct debug_info *info)
{
	(void)info;
}

void debug_info_find(struct debug_info *info, uint64_t offset, source_places *places)
{
	(void)info, (void)offset;
	places->len = 0;
}

char *demangle(const char *name)
{
	return xstrdup(name);
}
