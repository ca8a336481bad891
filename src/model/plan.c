#include "model/plan.h"

#include "util/text.h"

static void bound_formula_done(struct bound_formula *bound)
{
	free(bound->text);
	formula_done(&bound->formula);
	for (int scope = 0; scope < SCOPE_COUNT; scope++)
		vec_free(&bound->operands[scope]);
}

struct plan *plan_allocate(void)
{
	static _Atomic uint64_t last_serial;
	struct plan *plan = xcalloc(1, sizeof(*plan));

	plan->serial = ++last_serial;
	return plan;
}

void plan_free(struct plan *plan)
{
	if (!plan)
		return;
	vec_each(counter, &plan->counters)
		free(counter->name);
	vec_each(group, &plan->groups)
		free(group->name);
	vec_each(metric, &plan->metrics) {
		free(metric->name);
		free(metric->title);
		free(metric->help);
		free(metric->hint);
		bound_formula_done(&metric->value);
		bound_formula_done(&metric->gate);
	}
	for (int list = 0; list < COLUMN_LISTS; list++)
		vec_free(&plan->columns[list]);
	vec_each(rule, &plan->rules) {
		free(rule->name);
		free(rule->when);
		free(rule->run);
		vec_each(condition, &rule->conditions)
			bound_formula_done(&condition->value);
		vec_free(&rule->conditions);
	}
	vec_free(&plan->rules);
	vec_free(&plan->counters);
	vec_free(&plan->groups);
	vec_free(&plan->metrics);
	free(plan->screen);
	free(plan);
}

bool plan_has_rule(const struct plan *plan, enum rule_scope scope)
{
	vec_each(rule, &plan->rules)
		if (rule->scope == scope)
			return true;
	return false;
}

unsigned fields_in_use(const refs *columns, const char *sort)
{
	int sorted = field_find(sort);
	unsigned used = sorted < 0 ? 0 : FIELD_BIT(sorted);

	vec_each(column, columns)
		used |= column->kind == REF_FIELD ? FIELD_BIT(column->index) : 0;
	return used;
}

bool refs_hold(const refs *list, struct ref ref)
{
	vec_each(item, list)
		if (ref_equal(*item, ref))
			return true;
	return false;
}

void refs_insert(refs *list, size_t at, struct ref ref)
{
	vec_push(list);
	memmove(&list->items[at + 1], &list->items[at], (list->len - 1 - at) * sizeof(ref));
	list->items[at] = ref;
}

const char *plan_name_of(const struct plan *plan, struct ref column)
{
	switch (column.kind) {
	case REF_FIELD:
		return fields[column.index].name;
	case REF_INPUT:
		return inputs[column.index].name;
	case REF_COUNTER:
		return plan->counters.items[column.index].name;
	case REF_METRIC:
		return plan->metrics.items[column.index].name;
	default:
		return "";
	}
}

const char *plan_title_of(const struct plan *plan, struct ref column)
{
	if (column.kind == REF_FIELD)
		return fields[column.index].title;
	if (ref_equal(column, (struct ref){ REF_INPUT, INPUT_CPU_TIME }))
		return "CPU-s";
	if (column.kind == REF_METRIC)
		return plan->metrics.items[column.index].title;
	return plan_name_of(plan, column);
}

bool metric_had_title(const char *metric, const char *title)
{
	static const char *const former[][2] = { { "run_wait", "WAIT%" },
						 { "voluntary_rate", "VCSW/s" },
						 { "forced_rate", "FCSW/s" },
						 { "budget", "TIME" } };

	for (size_t i = 0; i < ARRAY_LEN(former); i++)
		if (!strcmp(metric, former[i][0]) && text_iequal(title, former[i][1]))
			return true;
	return false;
}

bool plan_column_has_title(const struct plan *plan, struct ref column, const char *title)
{
	return text_iequal(title, plan_title_of(plan, column)) ||
	       metric_had_title(plan_name_of(plan, column), title);
}

static void mark_measure(struct ref ref, bool *used)
{
	if (ref.kind == REF_INPUT || ref.kind == REF_COUNTER)
		used[ref.index + (ref.kind == REF_COUNTER ? INPUT_COUNT : 0)] = true;
}

void plan_mark_measures(const struct plan *plan, struct ref column, enum scope scope, bool *used)
{
	mark_measure(column, used);
	if (column.kind != REF_METRIC)
		return;
	bool *reached = xcalloc(column.index + 1, sizeof(*reached));

	reached[column.index] = true;
	for (size_t i = column.index + 1; i--;) {
		if (!reached[i])
			continue;
		vec_each(operand, &plan->metrics.items[i].value.operands[scope]) {
			if (operand->kind == REF_METRIC)
				reached[operand->index] = true;
			mark_measure(*operand, used);
		}
	}
	free(reached);
}

bool plan_uses_counter(const struct plan *plan, struct ref column, enum scope scope, size_t counter)
{
	bool *used = xcalloc(plan_measures(plan), sizeof(*used));

	plan_mark_measures(plan, column, scope, used);
	bool uses = used[INPUT_COUNT + counter];

	free(used);
	return uses;
}

bool threshold_passed(struct threshold threshold, double number)
{
	switch (threshold.comparison) {
	case COMPARE_BELOW:
		return number < threshold.limit;
	case COMPARE_AT_MOST:
		return number <= threshold.limit;
	case COMPARE_ABOVE:
		return number > threshold.limit;
	case COMPARE_AT_LEAST:
		return number >= threshold.limit;
	default:
		return false;
	}
}

const char *comparison_symbol(enum comparison comparison)
{
	static const char *const symbols[] = { "", "<", "<=", ">", ">=" };

	return symbols[comparison];
}
