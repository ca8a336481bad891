/* Lets a replay name the recording's own metrics, whatever tables and facts this machine has. */
#include "config/imported.h"
#include "util/text.h"

struct binding {
	const struct config *config;
	const struct bound_formula *bound;
	bool expand; /* other metrics are written out */
};

static struct imported_metric *imported_of(const struct config *config, size_t index)
{
	return imported_at(config, index, config->recorded->metrics.len);
}

static struct imported_metric *find(const struct config *config, const char *name)
{
	for (size_t i = 0; i < config->recorded->metrics.len; i++)
		if (text_iequal(config->recorded->metrics.items[i].name, name))
			return imported_of(config, i);
	return NULL;
}

static char *expand(const struct config *config, size_t index, struct error *error);

/* A counter may have been recorded under another name than the formula's for it. */
static bool replace_operand(const char *name, char **text, void *context, struct error *error)
{
	const struct binding *binding = context;
	const struct config *config = binding->config;
	const struct bound_formula *bound = binding->bound;
	const refs *operands =
		&bound->operands[bound->operands[SCOPE_TASK].len ? SCOPE_TASK : SCOPE_CPU];
	size_t index = 0;

	while (strcmp(bound->formula.names.items[index], name) != 0)
		index++;
	if (index >= operands->len || operands->items[index].kind <= REF_FIELD)
		return fail(error, "the recording lacks \"%s\"", name);
	struct ref operand = operands->items[index];
	const char *recorded = plan_name_of(config->recorded, operand);

	if (operand.kind == REF_METRIC && binding->expand) {
		replace_string(text, imported_expand(config, imported_of(config, operand.index),
						     expand, error));
		return *text;
	}
	if (!recorded || (operand.kind == REF_COUNTER &&
			  (find(config, recorded) ||
			   document_find(&config->document, SECTION_METRIC, recorded))))
		return fail(error, "a metric has the name of its event \"%s\"", name);
	*text = formula_quote_name(recorded);
	return true;
}

static char *expand(const struct config *config, size_t index, struct error *error)
{
	const struct bound_formula *value = &config->recorded->metrics.items[index].value;

	return formula_rewrite(value->text, replace_operand,
			       &(struct binding){ config, value, true }, error);
}

const char *recorded_formula(const struct config *config, const char *name)
{
	struct imported_metric *metric = find(config, name);
	struct error ignored;

	return metric ? imported_expand(config, metric, expand, &ignored) : NULL;
}

const struct metric_def *recorded_metric(const struct config *config, const char *name)
{
	struct imported_metric *metric = find(config, name);
	struct error error;

	if (!metric || metric->def.section)
		return metric ? &metric->def : NULL;
	const struct plan_metric *recorded =
		&config->recorded->metrics.items[metric - config->imported->items];

	imported_define(config, metric, recorded->name,
			imported_expand(config, metric, expand, &error), &error);
	imported_describe(metric, KEY_TITLE, recorded->title);
	imported_describe(metric, KEY_HELP, recorded->help);
	imported_describe(metric, KEY_HINT, recorded->hint);
	metric->def.decimals = recorded->decimals;
	metric->def.warn = recorded->warn;
	metric->def.bad = recorded->bad;
	if (recorded->gate.text)
		imported_set_gate(metric,
				  formula_rewrite(recorded->gate.text, replace_operand,
						  &(struct binding){ config, &recorded->gate },
						  &error),
				  recorded->gate_limit);
	return &metric->def;
}
