/* In place of elf_symbols.c and demangle.c, in a build without their libraries. */
#include <unistd.h>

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

char *demangle(const char *name)
{
	return xstrdup(name);
}
