#include "profile/symbol_lists.h"

#include <ctype.h>

#include "util/text.h"

#define LINE_SIZE (SYMBOL_NAME_SIZE + 64)
#define LARGEST_KERNEL_FUNCTION (128 << 10)
#define KERNEL_PAGE 4096
#define LINES_BEFORE_TEXT 4096 /* per-CPU variables come first */

/* Drops the end of a line that is too long. */
static bool read_line(FILE *file, char line[LINE_SIZE])
{
	char *last = &line[LINE_SIZE - 2];

	*last = '\n';
	if (!fgets_unlocked(line, LINE_SIZE, file))
		return false;
	for (int c = *last ? *last : '\n'; c != '\n' && c != EOF;)
		c = getc_unlocked(file);
	line[strcspn(line, "\n")] = '\0';
	return true;
}

/* Parses a hex field and the spaces after it. strtoull is too slow for kallsyms' 100,000 lines. */
static bool take_hex(char **text, uint64_t *number)
{
	char *start = *text + (**text == '0' && to_lower((*text)[1]) == 'x' ? 2 : 0), *at = start;

	for (*number = 0; isxdigit((unsigned char)*at) && !(*number >> 60); at++)
		*number = *number << 4 |
			  (uint64_t)(is_digit(*at) ? *at - '0' : to_lower(*at) - 'a' + 10);
	if (at == start || !is_space(*at))
		return false;
	while (is_space(*at))
		at++;
	*text = at;
	return true;
}

void jit_map_read(FILE *file, struct symtab *table)
{
	char line[LINE_SIZE];
	uint64_t start, size;

	while (read_line(file, line)) {
		char *at = text_trim(line);

		if (take_hex(&at, &start) && take_hex(&at, &size) && size <= UINT32_MAX)
			symtab_add(table, start, size, at);
	}
	symtab_sort_keeping_latest(table);
}

/* "ffffffff81000000 T name", and for a module's, a tab and more. */
static char *parse_kernel_function(char *line, uint64_t *address)
{
	char *at = line;

	if (!take_hex(&at, address) || !*address || !*at || !strchr("TtWw", *at) || at[1] != ' ')
		return NULL;
	at[strcspn(at, "\t")] = '\0';
	return at + 2;
}

void kallsyms_read(FILE *file, struct symtab *table)
{
	char line[LINE_SIZE];
	uint64_t address;

	while (read_line(file, line)) {
		const char *name = parse_kernel_function(line, &address);

		/* Padding has a symbol before each function, which would double the table. */
		if (name && !text_after(name, "__pfx_") && !text_after(name, "__cfi_"))
			symtab_add(table, address, LARGEST_KERNEL_FUNCTION, name);
	}
	symtab_sort(table);
	/* No sizes are listed. Before a gap, a function is trusted to the end of its page only. */
	vec_each(symbol, &table->symbols) {
		bool is_last = symbol + 1 == table->symbols.items + table->symbols.len;
		uint64_t room = is_last ? UINT64_MAX : symbol[1].start - symbol->start;

		symbol->size = (uint32_t)(room <= symbol->size
						  ? room
						  : KERNEL_PAGE - symbol->start % KERNEL_PAGE);
	}
}

uint64_t kallsyms_text_start(void)
{
	FILE *file = fopen("/proc/kallsyms", "re");
	char line[LINE_SIZE];
	uint64_t address, found = 0;

	for (int i = 0; file && !found && i < LINES_BEFORE_TEXT && read_line(file, line); i++) {
		const char *name = parse_kernel_function(line, &address);

		if (name && !strcmp(name, "_stext"))
			found = address;
	}
	if (file)
		fclose(file);
	return found;
}
