#include "profile/symtab.h"

#include <sys/param.h>

#define DEEPEST_NESTING 16

void symtab_add(struct symtab *table, uint64_t start, uint64_t size, const char *name)
{
	size_t length = name ? strnlen(name, SYMBOL_NAME_SIZE - 1) : 0;
	struct symbol symbol = { start, (uint32_t)MIN(size, UINT32_MAX), 0 };

	if (!size || start + symbol.size < start || table->names.len > INT32_MAX)
		return;
	if (length) {
		if (!table->names.len)
			vec_push(&table->names);
		symbol.name = (uint32_t)table->names.len;
		memcpy(vec_extend(&table->names, length + 1), name, length);
	}
	*vec_push(&table->symbols) = symbol;
}

const char *symtab_name(const struct symtab *table, const struct symbol *symbol)
{
	return symbol->name ? table->names.items + symbol->name : NULL;
}

static int compare_starts(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;

	return a->start != b->start ? ORDER(a->start, b->start) : ORDER(a->name, b->name);
}

/* Such as malloc beside __libc_malloc. */
static bool is_plainer(const char *name, const char *other)
{
	if (!name || !other)
		return name;
	size_t underscores = strspn(name, "_"), others = strspn(other, "_");

	return underscores != others ? underscores < others : strlen(name) < strlen(other);
}

void symtab_sort(struct symtab *table)
{
	struct symbol *kept = table->symbols.items;
	size_t count = 0;

	vec_sort(&table->symbols, compare_starts);
	vec_each(symbol, &table->symbols) {
		if (!count || kept[count - 1].start != symbol->start)
			kept[count++] = *symbol;
		else if (is_plainer(symtab_name(table, symbol),
				    symtab_name(table, &kept[count - 1])))
			kept[count - 1] = *symbol;
	}
	table->symbols.len = count;
}

static bool holds(const struct symbol *symbol, uint64_t address)
{
	return address - symbol->start < symbol->size;
}

/* Names are stored in the order added, so the later of two has the greater offset. */
void symtab_sort_keeping_latest(struct symtab *table)
{
	struct symbol *kept = table->symbols.items;
	size_t count = 0;

	vec_sort(&table->symbols, compare_starts);
	vec_each(symbol, &table->symbols) {
		if (!count || !holds(&kept[count - 1], symbol->start))
			kept[count++] = *symbol;
		else if (symbol->name > kept[count - 1].name)
			kept[count - 1] = *symbol;
	}
	table->symbols.len = count;
}

const struct symbol *symtab_find(const struct symtab *table, uint64_t address)
{
	const struct symbol *symbols = table->symbols.items;
	size_t low = 0, high = table->symbols.len;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (symbols[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	for (size_t back = 1; back <= MIN(low, DEEPEST_NESTING); back++)
		if (holds(&symbols[low - back], address))
			return &symbols[low - back];
	return NULL;
}

void symtab_done(struct symtab *table)
{
	vec_free(&table->symbols);
	vec_free(&table->names);
}
