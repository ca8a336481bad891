/* Evaluates a formula's steps. */
#include <math.h>

#include "model/formula_step.h"

/*
 * Each level of brackets can hold an operand for each precedence, a condition, and a function's
 * earlier arguments.
 */
#define STACK_SIZE ((BINDS_AS_OPERAND + 2) * (FORMULA_MAX_DEPTH + 2))

const struct operation_info formula_operations[OP_COUNT] = {
	[OP_MINIMUM] = { "min", BINDS_AS_OPERAND },
	[OP_MAXIMUM] = { "max", BINDS_AS_OPERAND },
	[OP_OR] = { "|", BINDS_AS_OR },
	[OP_XOR] = { "^", BINDS_AS_XOR },
	[OP_AND] = { "&", BINDS_AS_AND },
	[OP_AT_MOST] = { "<=", BINDS_AS_COMPARISON },
	[OP_AT_LEAST] = { ">=", BINDS_AS_COMPARISON },
	[OP_BELOW] = { "<", BINDS_AS_COMPARISON },
	[OP_ABOVE] = { ">", BINDS_AS_COMPARISON },
	[OP_ADD] = { "+", BINDS_AS_SUM },
	[OP_SUBTRACT] = { "-", BINDS_AS_SUM },
	[OP_MULTIPLY] = { "*", BINDS_AS_PRODUCT },
	[OP_DIVIDE] = { "/", BINDS_AS_PRODUCT },
	[OP_REMAINDER] = { "%", BINDS_AS_PRODUCT },
};

double formula_apply(enum operation operation, double a, double b)
{
	switch (operation) {
	case OP_ADD:
		return a + b;
	case OP_SUBTRACT:
		return a - b;
	case OP_MULTIPLY:
		return a * b;
	case OP_DIVIDE:
		return b == 0 ? (double)NAN : a / b;
	case OP_REMAINDER:
		return fmod(trunc(a), trunc(b));
	case OP_MINIMUM:
		return fmin(a, b);
	case OP_MAXIMUM:
		return fmax(a, b);
	case OP_OR:
		return a != 0 || b != 0;
	case OP_XOR:
		return (a != 0) != (b != 0);
	case OP_AND:
		return a != 0 && b != 0;
	case OP_AT_MOST:
		return a <= b;
	case OP_AT_LEAST:
		return a >= b;
	case OP_BELOW:
		return a < b;
	default:
		return a > b;
	}
}

static void weaken(struct value *value, const struct value *other)
{
	value->status = status_weakest(value->status, other->status);
	value->coverage = other->coverage < value->coverage ? other->coverage : value->coverage;
}

/* One true side settles "|", and one false side settles "&", even if the other is unknown. */
static bool settles(enum operation operation, struct value side, struct value other)
{
	return value_known(side) && !value_known(other) &&
	       (side.number != 0) == (operation == OP_OR);
}

static void combine(enum operation operation, struct value *a, const struct value *b)
{
	bool logical = operation == OP_OR || operation == OP_AND;

	if (logical && settles(operation, *b, *a))
		*a = *b;
	else if (!logical || !settles(operation, *a, *b))
		weaken(a, b);
	a->number = formula_apply(operation, a->number, b->number);
}

/* Leaves the result in the first of the three operands. */
static void choose(struct value *operands)
{
	if (!value_known(operands[1]))
		operands[0] = operands[1];
	else if (operands[1].number == 0)
		operands[0] = operands[2];
	weaken(&operands[0], &operands[1]);
}

struct value formula_evaluate(const struct formula *formula, formula_lookup *lookup,
			      const void *context)
{
	/* A number has the strongest status, so that it never weakens a name's. */
	const struct value number = { 0, 1, formula->names.len ? PTOP_IDLE : PTOP_EXACT };
	struct value stack[STACK_SIZE];
	size_t top = 0;

	stack[0] = number;
	vec_each(step, &formula->steps) {
		if (step->operation == OP_NAME) {
			stack[++top] = lookup(step->name, context);
		} else if (step->operation == OP_NUMBER) {
			stack[++top] = number;
			stack[top].number = step->number;
		} else if (step->operation == OP_NEGATE) {
			stack[top].number = -stack[top].number;
		} else if (step->operation == OP_CHOOSE && top > 2) {
			top -= 2;
			choose(&stack[top]);
		} else if (top > 1) {
			top--;
			combine(step->operation, &stack[top], &stack[top + 1]);
		}
		if (!isfinite(stack[top].number))
			stack[top].status = status_weakest(stack[top].status, PTOP_UNDEFINED);
	}
	struct value result = stack[top];

	weaken(&result, &number);
	result.number =
		value_known(result) ? result.number + 0.0 : 0; /* adding zero turns -0 to 0 */
	if (result.status == PTOP_IDLE && result.number != 0)
		result.status = PTOP_EXACT;
	return result;
}
