/* Arithmetic and logic over named values, which passes on their status and coverage. */
#pragma once

#include "model/value.h"
#include "util/error.h"
#include "util/vec.h"

#define FORMULA_MAX_DEPTH 64

struct formula_step;

/*
 * A name that was written cpu@ex_ret_ops\,cmask\=1@ is kept as "cpu/ex_ret_ops,cmask=1/". Facts
 * about the machine are names too, and start with '#', as "#smt_on" and "#has_event(cycles-t)".
 */
struct formula {
	VEC(struct formula_step) steps; /* in postfix order */
	VEC(char *) names;              /* each once */
};

/* Gives the value of names.items[name]. */
typedef struct value formula_lookup(size_t name, const void *context);

/* Call formula_done afterwards, whether or not this succeeds. */
bool formula_parse(struct formula *formula, const char *text, struct error *error);
void formula_done(struct formula *formula);

/*
 * The result has the weakest status of the values that it depends on, which leaves out the branch
 * that is not taken. It is PTOP_IDLE only if it is zero and all of those are idle.
 */
struct value formula_evaluate(const struct formula *formula, formula_lookup *lookup,
			      const void *context);

/* Whether a formula could refer to this as one name, with no escapes. */
bool formula_is_name(const char *text);

/* These give a name or a number as a formula would have it. The caller frees the text. */
char *formula_quote_name(const char *name);
char *formula_quote_number(double number);

/* Sets `*text` to an allocated formula that stands for the name, or leaves it NULL to keep it. */
typedef bool formula_replacer(const char *name, char **text, void *context, struct error *error);

/*
 * Gives a formula with its names replaced, its constant parts worked out, and no branch that can
 * never be taken; or NULL. The caller frees it.
 */
char *formula_rewrite(const char *text, formula_replacer *replace, void *context,
		      struct error *error);
