#include "model/formula.h"

#include <math.h>

#include "util/text.h"

/* Each level of brackets can hold a sum, a product and a function's earlier arguments. */
#define STACK_SIZE (3 * (FORMULA_MAX_DEPTH + 2))

enum operation {
	NUMBER,
	NAME,
	NEGATE,
	ADD,
	SUBTRACT,
	MULTIPLY,
	DIVIDE,
	MINIMUM,
	MAXIMUM
};

struct formula_step {
	enum operation operation;
	size_t name;
	double number;
};

struct parser {
	struct formula *formula;
	const char *at;
	int depth;
	struct error *error;
};

static bool parse_sum(struct parser *parser);

static bool emit(struct parser *parser, struct formula_step step)
{
	*vec_push(&parser->formula->steps) = step;
	return true;
}

static bool emit_operation(struct parser *parser, enum operation operation)
{
	return emit(parser, (struct formula_step){ .operation = operation });
}

static bool take(struct parser *parser, char symbol)
{
	while (is_space(*parser->at))
		parser->at++;
	if (*parser->at != symbol)
		return false;
	parser->at += symbol != '\0';
	return true;
}

static bool expected(struct parser *parser, const char *what)
{
	if (!*parser->at)
		return fail(parser->error, "the formula ends where %s belongs", what);
	return fail(parser->error, "expected %s at \"%.24s\"", what, parser->at);
}

static size_t name_length(const char *text)
{
	size_t length = 0;

	while (is_alnum(text[length]) || (text[length] && strchr("_.:", text[length])) ||
	       (length && text[length] == '-' && is_alnum(text[length - 1]) &&
		is_alnum(text[length + 1])))
		length++;
	return length;
}

bool formula_is_name(const char *text)
{
	return *text && !is_digit(*text) && *text != '.' && !text[name_length(text)];
}

static bool parse_number(struct parser *parser)
{
	char *end;
	double number = strtod(parser->at, &end);
	size_t length = name_length(parser->at);

	if (end < parser->at + length)
		return fail(parser->error, "\"%.*s\" is not a number%s", (int)length, parser->at,
			    *end == '-' ? " (subtraction takes spaces: a - b)" : "");
	if (!isfinite(number))
		return fail(parser->error, "%.24s is too large a number", parser->at);
	parser->at = end;
	return emit(parser, (struct formula_step){ NUMBER, .number = number });
}

/* What follows an opening bracket; `join` combines the arguments of a function. */
static bool parse_bracket(struct parser *parser, bool function, enum operation join)
{
	if (++parser->depth > FORMULA_MAX_DEPTH)
		return fail(
			parser->error,
			"brackets are nested over %d deep (move a part into a metric of its own)",
			FORMULA_MAX_DEPTH);
	if (!parse_sum(parser))
		return false;
	for (bool first = true; function; first = false) {
		if (!take(parser, ',')) {
			if (first)
				return expected(parser, "\",\" and a second argument");
			break;
		}
		if (!parse_sum(parser))
			return false;
		emit_operation(parser, join);
	}
	parser->depth--;
	return take(parser, ')') || expected(parser, "\")\"");
}

static bool parse_name(struct parser *parser)
{
	struct formula *formula = parser->formula;
	size_t length = name_length(parser->at);
	char *name = xstrndup(parser->at, length);
	size_t index = 0;

	parser->at += length;
	if (take(parser, '(')) {
		bool minimum = text_iequal(name, "min");
		bool known = minimum || text_iequal(name, "max") ||
			     fail(parser->error, "unknown function \"%s\" (use min or max)", name);

		free(name);
		return known && parse_bracket(parser, true, minimum ? MINIMUM : MAXIMUM);
	}
	while (index < formula->names.len && strcmp(formula->names.items[index], name) != 0)
		index++;
	if (index == formula->names.len)
		*vec_push(&formula->names) = name;
	else
		free(name);
	return emit(parser, (struct formula_step){ NAME, .name = index });
}

static bool parse_operand(struct parser *parser)
{
	bool negative = false;
	bool parsed;

	while (take(parser, '-') || take(parser, '+'))
		negative ^= parser->at[-1] == '-';
	if (take(parser, '('))
		parsed = parse_bracket(parser, false, ADD);
	else if (is_digit(*parser->at) || *parser->at == '.')
		parsed = parse_number(parser);
	else if (name_length(parser->at))
		parsed = parse_name(parser);
	else
		parsed = expected(parser, "a number, a name or \"(\"");
	return parsed && (!negative || emit_operation(parser, NEGATE));
}

static bool parse_product(struct parser *parser)
{
	bool parsed = parse_operand(parser);

	while (parsed && (take(parser, '*') || take(parser, '/'))) {
		enum operation operation = parser->at[-1] == '*' ? MULTIPLY : DIVIDE;

		parsed = parse_operand(parser) && emit_operation(parser, operation);
	}
	return parsed;
}

static bool parse_sum(struct parser *parser)
{
	bool parsed = parse_product(parser);

	while (parsed && (take(parser, '+') || take(parser, '-'))) {
		enum operation operation = parser->at[-1] == '+' ? ADD : SUBTRACT;

		parsed = parse_product(parser) && emit_operation(parser, operation);
	}
	return parsed;
}

bool formula_parse(struct formula *formula, const char *text, struct error *error)
{
	struct parser parser = { formula, text, 0, error };

	*formula = (struct formula){ 0 };
	if (parse_sum(&parser) && (take(&parser, '\0') || expected(&parser, "+, -, * or /")))
		return true;
	if (strchr(text, '/') && (*parser.at == '=' || parser.at[-(parser.at > text)] == '/'))
		text_append(error->text, sizeof(error->text),
			    " (an event with \"/\" in it needs a short name from [events])");
	return false;
}

void formula_done(struct formula *formula)
{
	vec_each(name, &formula->names)
		free(*name);
	vec_free(&formula->names);
	vec_free(&formula->steps);
}

static double apply(enum operation operation, double a, double b)
{
	switch (operation) {
	case ADD:
		return a + b;
	case SUBTRACT:
		return a - b;
	case MULTIPLY:
		return a * b;
	case DIVIDE:
		return b == 0 ? (double)NAN : a / b;
	case MINIMUM:
		return fmin(a, b);
	default:
		return fmax(a, b);
	}
}

struct value formula_evaluate(const struct formula *formula, formula_lookup *lookup,
			      const void *context)
{
	struct value result = { .coverage = 1,
				.status = formula->names.len ? PTOP_IDLE : PTOP_EXACT };
	double stack[STACK_SIZE];
	size_t top = 0;

	stack[0] = stack[1] = 0;
	vec_each(step, &formula->steps) {
		if (step->operation == NAME) {
			struct value operand = lookup(step->name, context);

			result.status = status_weakest(result.status, operand.status);
			result.coverage = fmin(result.coverage, operand.coverage);
			stack[++top] = operand.number;
		} else if (step->operation == NUMBER) {
			stack[++top] = step->number;
		} else if (step->operation == NEGATE) {
			stack[top] = -stack[top];
		} else if (top > 1) {
			top--;
			stack[top] = apply(step->operation, stack[top], stack[top + 1]);
		}
		if (!isfinite(stack[top]))
			result.status = status_weakest(result.status, PTOP_UNDEFINED);
	}
	result.number = value_known(result) ? stack[top] + 0.0 : 0; /* adding zero turns -0 to 0 */
	if (result.status == PTOP_IDLE && result.number != 0)
		result.status = PTOP_EXACT;
	return result;
}
