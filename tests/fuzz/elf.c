/* An ELF file, as the profiler reads it: its build id, its symbols and its unwind index. */
#include "fuzz.h"

#include <fcntl.h>

#include "profile/elf_symbols.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const uint8_t build_id[BUILD_ID_SIZE];
	int fd = open(fuzz_file(data, size), O_RDONLY | O_CLOEXEC);
	struct symtab table = { 0 };

	require(fd >= 0 && !elf_symbols_missing());
	elf_has_build_id(fd, build_id, sizeof(build_id));
	elf_symbols_read(fd, "/nonexistent/program", -1, &table);
	vec_each(symbol, &table.symbols) {
		const char *name = symtab_name(&table, symbol);

		/* symtab_find is a binary search, so it needs this order. */
		require(symbol == table.symbols.items || symbol[-1].start < symbol->start);
		require(symbol->size && symtab_find(&table, symbol->start) == symbol);
		if (!name)
			continue;
		char *readable = demangle(name);

		require(strlen(readable) < SYMBOL_NAME_SIZE);
		free(readable);
	}
	symtab_done(&table);
	return 0;
}
