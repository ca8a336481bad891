/* Named ranges of one object's code, by file offset or by address. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "util/vec.h"

#define SYMBOL_NAME_SIZE 2048

struct symbol {
	uint64_t start;
	uint32_t size;
	uint32_t name; /* its place among the names; 0 for a function that has none */
};

/* A zeroed table is empty. */
struct symtab {
	VEC(struct symbol) symbols;
	VEC(char) names;
};

/* A NULL name is a function whose extent alone is known. Long names are cut. */
void symtab_add(struct symtab *table, uint64_t start, uint64_t size, const char *name);

/* One of these comes before any search. The first keeps the plainest of a function's names. */
void symtab_sort(struct symtab *table);
void symtab_sort_keeping_latest(struct symtab *table);

const struct symbol *symtab_find(const struct symtab *table, uint64_t address);
const char *symtab_name(const struct symtab *table, const struct symbol *symbol);
void symtab_done(struct symtab *table);
