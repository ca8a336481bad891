/* Turns a formula's text into steps. */
#include <math.h>

#include "model/formula_step.h"
#include "util/text.h"

struct parser {
	struct formula *formula;
	const char *at;
	int depth;
	struct error *error;
};

static bool parse_choice(struct parser *parser);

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

	for (;; length++) {
		if (text[length] == '\\' && text[length + 1])
			length++;
		else if (!is_alnum(text[length]) &&
			 !(text[length] && strchr("_.:@", text[length])) &&
			 !(length && text[length] == '-' && is_alnum(text[length - 1]) &&
			   is_alnum(text[length + 1])))
			return length;
	}
}

bool formula_is_name(const char *text)
{
	return *text && !is_digit(*text) && *text != '.' && !text[name_length(text)] &&
	       !strpbrk(text, "@\\");
}

/* "if" and "else" are keywords only where an operator belongs, so they can still be names. */
static bool take_keyword(struct parser *parser, const char *word)
{
	while (is_space(*parser->at))
		parser->at++;
	if (!text_after(parser->at, word) || name_length(parser->at) != strlen(word))
		return false;
	parser->at += strlen(word);
	return true;
}

/* "/" would divide, so an event's slashes are written as "@". */
static char *take_name(struct parser *parser)
{
	const char *end = parser->at + name_length(parser->at);
	char *name = xstrndup(parser->at, (size_t)(end - parser->at));
	char *out = name;

	for (; parser->at < end; parser->at++) {
		if (*parser->at == '\\')
			*out++ = *++parser->at;
		else
			*out++ = (char)(*parser->at == '@' ? '/' : *parser->at);
	}
	*out = '\0';
	return name;
}

/* Takes over the name. */
static bool emit_name(struct parser *parser, char *name)
{
	struct formula *formula = parser->formula;
	size_t index = 0;

	while (index < formula->names.len && strcmp(formula->names.items[index], name) != 0)
		index++;
	if (index == formula->names.len)
		*vec_push(&formula->names) = name;
	else
		free(name);
	return emit(parser, (struct formula_step){ OP_NAME, .name = index });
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
	return emit(parser, (struct formula_step){ OP_NUMBER, .number = number });
}

static bool parse_nested(struct parser *parser)
{
	if (++parser->depth > FORMULA_MAX_DEPTH)
		return fail(
			parser->error,
			"brackets are nested over %d deep (move a part into a metric of its own)",
			FORMULA_MAX_DEPTH);
	bool parsed = parse_choice(parser);

	parser->depth--;
	return parsed;
}

static bool close_bracket(struct parser *parser)
{
	return take(parser, ')') || expected(parser, "\")\"");
}

/* min and max take any number of arguments from two on. */
static bool parse_arguments(struct parser *parser, enum operation join)
{
	if (!parse_nested(parser))
		return false;
	if (!take(parser, ','))
		return expected(parser, "\",\" and a second argument");
	do {
		if (!parse_nested(parser))
			return false;
		emit_operation(parser, join);
	} while (join != OP_DIVIDE && take(parser, ','));
	return close_bracket(parser);
}

/* The argument of such a function is a name whose value is never needed. */
static bool parse_question(struct parser *parser, const char *function)
{
	while (is_space(*parser->at))
		parser->at++;
	if (!name_length(parser->at))
		return expected(parser, "a name");
	char *argument = take_name(parser);

	emit_name(parser, xasprintf("#%s(%s)", function, argument));
	free(argument);
	return close_bracket(parser);
}

static bool parse_call(struct parser *parser, const char *function)
{
	static const char *const questions[] = { "has_event", "source_count", "strcmp_cpuid_str" };

	if (text_iequal(function, "min"))
		return parse_arguments(parser, OP_MINIMUM);
	if (text_iequal(function, "max"))
		return parse_arguments(parser, OP_MAXIMUM);
	/* perf's d_ratio gives 0 for a divisor of 0, but such a ratio is unknown. */
	if (text_iequal(function, "d_ratio"))
		return parse_arguments(parser, OP_DIVIDE);
	for (size_t i = 0; i < ARRAY_LEN(questions); i++)
		if (text_iequal(function, questions[i]))
			return parse_question(parser, questions[i]);
	return fail(parser->error,
		    "unknown function \"%s\" (use min, max, d_ratio, has_event or source_count)",
		    function);
}

static bool parse_name(struct parser *parser)
{
	char *name = take_name(parser);

	if (!take(parser, '('))
		return emit_name(parser, name);
	bool parsed = parse_call(parser, name);

	free(name);
	return parsed;
}

static bool parse_constant(struct parser *parser)
{
	if (!name_length(parser->at))
		return expected(parser, "a constant's name");
	char *name = take_name(parser);

	emit_name(parser, xasprintf("#%s", name));
	free(name);
	return true;
}

static bool parse_operand(struct parser *parser)
{
	bool negative = false;
	bool parsed;

	while (take(parser, '-') || take(parser, '+'))
		negative ^= parser->at[-1] == '-';
	if (take(parser, '('))
		parsed = parse_nested(parser) && close_bracket(parser);
	else if (take(parser, '#'))
		parsed = parse_constant(parser);
	else if (is_digit(*parser->at) || *parser->at == '.')
		parsed = parse_number(parser);
	else if (name_length(parser->at))
		parsed = parse_name(parser);
	else
		parsed = expected(parser, "a number, a name or \"(\"");
	return parsed && (!negative || emit_operation(parser, OP_NEGATE));
}

/* Gives OP_COUNT unless an operator follows that binds at least as tightly as `loosest`. */
static enum operation take_operator(struct parser *parser, enum precedence loosest)
{
	while (is_space(*parser->at))
		parser->at++;
	for (int operation = FIRST_INFIX_OPERATION; operation < OP_COUNT; operation++) {
		const struct operation_info *info = &formula_operations[operation];

		if (*parser->at == *info->symbol && info->precedence >= loosest &&
		    text_after(parser->at, info->symbol)) {
			parser->at += strlen(info->symbol);
			return (enum operation)operation;
		}
	}
	return OP_COUNT;
}

static bool parse_infix(struct parser *parser, enum precedence loosest)
{
	bool parsed = parse_operand(parser);

	for (enum operation operation;
	     parsed && (operation = take_operator(parser, loosest)) != OP_COUNT;)
		parsed = parse_infix(parser, formula_operations[operation].precedence + 1) &&
			 emit_operation(parser, operation);
	return parsed;
}

static bool parse_choice(struct parser *parser)
{
	if (!parse_infix(parser, BINDS_AS_OR))
		return false;
	if (!take_keyword(parser, "if"))
		return true;
	return parse_infix(parser, BINDS_AS_OR) &&
	       (take_keyword(parser, "else") || expected(parser, "\"else\"")) &&
	       parse_nested(parser) && emit_operation(parser, OP_CHOOSE);
}

bool formula_parse(struct formula *formula, const char *text, struct error *error)
{
	struct parser parser = { formula, text, 0, error };

	*formula = (struct formula){ 0 };
	if (parse_choice(&parser) &&
	    (take(&parser, '\0') || expected(&parser, "+, -, * or /, or a comparison,")))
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
