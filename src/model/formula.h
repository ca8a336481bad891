/* Arithmetic over named values, which passes on their status and coverage. */
#pragma once

#include "model/value.h"
#include "util/error.h"
#include "util/vec.h"

#define FORMULA_MAX_DEPTH 64

struct formula_step;

struct formula {
	VEC(struct formula_step) steps; /* in postfix order */
	VEC(char *) names;              /* each once */
};

/* Gives the value of names.items[name]. */
typedef struct value formula_lookup(size_t name, const void *context);

/* Call formula_done afterwards, whether or not this succeeds. */
bool formula_parse(struct formula *formula, const char *text, struct error *error);
void formula_done(struct formula *formula);

/* The result is PTOP_IDLE only if it is zero and every name's value is idle. */
struct value formula_evaluate(const struct formula *formula, formula_lookup *lookup,
			      const void *context);

/* Whether a formula could refer to this as one name. */
bool formula_is_name(const char *text);
