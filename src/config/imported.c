#include "config/imported.h"

#define MAX_DEPTH 32

struct imported_metric *imported_at(const struct config *config, size_t index, size_t count)
{
	struct imported_metrics *all = config->imported;

	if (!all->items) {
		all->items = xcalloc(count, sizeof(*all->items));
		all->count = count;
	}
	return &all->items[index];
}

const char *imported_expand(const struct config *config, struct imported_metric *metric,
			    imported_expander *expand, struct error *error)
{
	struct imported_metrics *all = config->imported;

	if (metric->expanding || all->depth == MAX_DEPTH) {
		error_set(error, "metrics refer to each other in a circle, or over %d deep",
			  MAX_DEPTH);
		return NULL;
	}
	if (metric->problem)
		error_set(error, "%s", metric->problem);
	if (metric->expanded || metric->problem)
		return metric->expanded;
	metric->expanding = true;
	all->depth++;
	metric->expanded = expand(config, (size_t)(metric - all->items), error);
	all->depth--;
	metric->expanding = false;
	if (!metric->expanded)
		metric->problem = xstrdup(error->text);
	return metric->expanded;
}

void imported_describe(struct imported_metric *metric, enum key key, const char *text)
{
	replace_string(&((struct section *)metric->def.section)->settings[key].value, text);
}

void imported_define(const struct config *config, struct imported_metric *metric, const char *name,
		     const char *text, struct error *error)
{
	struct imported_metrics *all = config->imported;
	struct metric_def *def = &metric->def;

	def->section = document_section(&all->document, SECTION_METRIC, name,
					(struct place){ "the tables", .built_in = true });
	def->number = config->metrics.len + (size_t)(metric - all->items);
	def->decimals = -1;
	if (!text || !formula_parse(&def->formula, text, error)) {
		replace_string(&metric->problem, error->text);
		def->problem = metric->problem;
		formula_done(&def->formula);
		formula_parse(&def->formula, text = "0 / 0", error);
	}
	def->text = xstrdup(text);
	imported_describe(metric, KEY_FORMULA, text);
}

/* A metric is better never highlighted than highlighted by half of its threshold. */
void imported_set_gate(struct imported_metric *metric, char *text, struct threshold limit)
{
	struct metric_def *def = &metric->def;
	struct error ignored;

	if (text && formula_parse(&def->gate, text, &ignored)) {
		def->gate_text = text;
		def->gate_limit = limit;
		return;
	}
	free(text);
	def->warn.comparison = def->bad.comparison = COMPARE_NEVER;
}

void imported_free(struct imported_metrics *metrics)
{
	for (size_t i = 0; i < metrics->count; i++) {
		free(metrics->items[i].expanded);
		free(metrics->items[i].problem);
		metric_def_done(&metrics->items[i].def);
	}
	free(metrics->items);
	document_done(&metrics->document);
	free(metrics);
}
