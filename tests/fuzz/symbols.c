/* Lines of a JIT's map file, of /proc/kallsyms and of /proc/PID/maps. */
#include "fuzz.h"

#include "profile/maps.h"
#include "profile/symbol_lists.h"

static void read_list(const char *path, void (*read_file)(FILE *, struct symtab *))
{
	FILE *file = fopen(path, "re");
	struct symtab table = { 0 };

	require(file);
	read_file(file, &table);
	vec_each(symbol, &table.symbols) {
		const struct symbol *found = symtab_find(&table, symbol->start);

		require(!found || !found->name ||
			strlen(symtab_name(&table, found)) < SYMBOL_NAME_SIZE);
	}
	symtab_done(&table);
	fclose(file);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *line = fuzz_text(data, size);
	struct ring_record record;

	read_list(fuzz_file(data, size), jit_map_read);
	read_list(fuzz_file(data, size), kallsyms_read);
	maps_parse_line(line, &record);
	free(line);
	return 0;
}
