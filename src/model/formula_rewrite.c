/* Replaces a formula's names, works out its constant parts, and writes it as text again. */
#include <math.h>

#include "model/formula_step.h"
#include "util/text.h"

/* Replacements can double a formula's length at each level, so it needs a limit. */
#define MAX_LENGTH (1U << 16)

struct part {
	char *text;
	enum precedence precedence;
	bool constant; /* and finite */
	double number;
};

char *formula_quote_name(const char *name)
{
	char *text = xcalloc(2 * strlen(name) + 1, 1);
	char *out = text;

	for (const char *at = name; *at; at++) {
		bool inside = at > name;
		bool plain = is_digit(*at) || *at == '.'
				     ? inside
				     : is_alnum(*at) || strchr("_:/", *at) ||
					       (*at == '-' && inside && is_alnum(at[-1]) &&
						is_alnum(at[1]));

		if (!plain)
			*out++ = '\\';
		*out++ = (char)(*at == '/' ? '@' : *at);
	}
	return text;
}

char *formula_quote_number(double number)
{
	if (!isfinite(number))
		return xstrdup("0 / 0");
	char *text = xasprintf("%.15g", number);

	if (strtod(text, NULL) == number)
		return text;
	free(text);
	return xasprintf("%.17g", number);
}

static struct part number_part(double number)
{
	return (struct part){ formula_quote_number(number),
			      isfinite(number) ? BINDS_AS_OPERAND : BINDS_AS_PRODUCT,
			      isfinite(number), number };
}

/* Gives the part's text, in brackets if it binds more loosely than its place needs. */
static const char *text_for(struct part *part, enum precedence needed)
{
	if (part->precedence < needed) {
		char *inner = part->text;

		part->text = xasprintf("(%s)", inner);
		free(inner);
	}
	return part->text;
}

static struct part join_two(enum operation operation, struct part *a, struct part *b)
{
	const struct operation_info *info = &formula_operations[operation];

	if (a->constant && b->constant)
		return number_part(formula_apply(operation, a->number, b->number));
	if (operation < FIRST_INFIX_OPERATION)
		return (struct part){ xasprintf("%s(%s, %s)", info->symbol, a->text, b->text),
				      info->precedence };
	return (struct part){ xasprintf("%s %s %s", text_for(a, info->precedence), info->symbol,
					text_for(b, info->precedence + 1)),
			      info->precedence };
}

static struct part join_choice(struct part *operands)
{
	if (operands[1].constant) {
		struct part taken = operands[operands[1].number != 0 ? 0 : 2];

		taken.text = xstrdup(taken.text);
		return taken;
	}
	return (struct part){ xasprintf("%s if %s else %s", text_for(&operands[0], BINDS_AS_OR),
					text_for(&operands[1], BINDS_AS_OR), operands[2].text),
			      BINDS_AS_CHOICE };
}

static struct part join(enum operation operation, struct part *operands)
{
	if (operation == OP_CHOOSE)
		return join_choice(operands);
	if (operation != OP_NEGATE)
		return join_two(operation, &operands[0], &operands[1]);
	if (operands->constant)
		return number_part(-operands->number);
	return (struct part){ xasprintf("-%s", text_for(operands, BINDS_AS_OPERAND)),
			      BINDS_AS_OPERAND };
}

/* `names` has the part that each of the formula's names stands for. */
static bool assemble(const struct formula *formula, const struct part *names, struct part *whole,
		     struct error *error)
{
	struct part *stack = xcalloc(formula->steps.len, sizeof(*stack));
	size_t top = 0;
	bool fits = true;

	for (size_t i = 0; fits && i < formula->steps.len; i++) {
		const struct formula_step *step = &formula->steps.items[i];
		struct part part;

		if (step->operation == OP_NUMBER) {
			part = number_part(step->number);
		} else if (step->operation == OP_NAME) {
			part = names[step->name];
			part.text = xstrdup(part.text);
		} else {
			size_t used = step->operation == OP_NEGATE   ? 1
				      : step->operation == OP_CHOOSE ? 3
								     : 2;

			part = join(step->operation, &stack[top - used]);
			while (used--)
				free(stack[--top].text);
		}
		stack[top++] = part;
		fits = strlen(part.text) <= MAX_LENGTH;
	}
	if (fits)
		*whole = stack[0];
	while (!fits && top)
		free(stack[--top].text);
	free(stack);
	return fits ||
	       fail(error, "the formula grows to more than %u bytes (split it)", MAX_LENGTH);
}

static bool rewrite(const char *text, formula_replacer *replace, void *context, struct part *whole,
		    struct error *error)
{
	struct formula formula;
	bool valid = formula_parse(&formula, text, error);
	struct part *names = xcalloc(formula.names.len, sizeof(*names));

	for (size_t i = 0; valid && i < formula.names.len; i++) {
		const char *name = formula.names.items[i];
		char *replacement = NULL;

		valid = !replace || replace(name, &replacement, context, error);
		if (valid && replacement)
			valid = rewrite(replacement, NULL, NULL, &names[i], error);
		else
			names[i] = (struct part){ formula_quote_name(name), BINDS_AS_OPERAND };
		free(replacement);
	}
	valid = valid && assemble(&formula, names, whole, error);
	for (size_t i = 0; i < formula.names.len; i++)
		free(names[i].text);
	free(names);
	formula_done(&formula);
	return valid;
}

char *formula_rewrite(const char *text, formula_replacer *replace, void *context,
		      struct error *error)
{
	struct part whole;

	return rewrite(text, replace, context, &whole, error) ? whole.text : NULL;
}
