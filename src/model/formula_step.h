/* What the parser, the evaluator and the rewriter of formulas share. */
#pragma once

#include "model/formula.h"

enum operation {
	OP_NUMBER,
	OP_NAME,
	OP_NEGATE,
	OP_CHOOSE, /* its operands are A, C and B of "A if C else B" */
	/* The rest have two operands. */
	OP_MINIMUM,
	OP_MAXIMUM,
	OP_OR,
	OP_XOR,
	OP_AND,
	OP_AT_MOST,
	OP_AT_LEAST,
	OP_BELOW,
	OP_ABOVE,
	OP_ADD,
	OP_SUBTRACT,
	OP_MULTIPLY,
	OP_DIVIDE,
	OP_REMAINDER,
	OP_COUNT,
};

#define FIRST_INFIX_OPERATION OP_OR

/* From the loosest binding to the tightest. */
enum precedence {
	BINDS_AS_CHOICE,
	BINDS_AS_OR,
	BINDS_AS_XOR,
	BINDS_AS_AND,
	BINDS_AS_COMPARISON,
	BINDS_AS_SUM,
	BINDS_AS_PRODUCT,
	BINDS_AS_OPERAND,
};

struct formula_step {
	enum operation operation;
	size_t name;
	double number;
};

struct operation_info {
	const char *symbol;
	enum precedence precedence;
};

extern const struct operation_info formula_operations[OP_COUNT];

/* For the operations that have two operands. */
double formula_apply(enum operation operation, double a, double b);
