#include "model/figures.h"

#include <math.h>

#include "util/text.h"

void figures_init(struct figures *figures, const struct plan *plan, enum scope scope)
{
	*figures = (struct figures){
		.measures = xcalloc(plan_measures(plan), sizeof(*figures->measures)),
		.metrics = xcalloc(plan->metrics.len, sizeof(*figures->metrics)),
		.scope = scope,
	};
}

void figures_done(struct figures *figures)
{
	free(figures->measures);
	free(figures->metrics);
	vec_free(&figures->pools);
}

void figures_clear(struct figures *figures, const struct plan *plan)
{
	memset(figures->measures, 0, plan_measures(plan) * sizeof(*figures->measures));
	figures->pools.len = 0;
	figures->ran = false;
}

static void extend_pools(struct figures *figures, size_t length)
{
	if (length > figures->pools.len)
		vec_extend(&figures->pools, length - figures->pools.len);
}

void figures_add_readings(struct figures *figures, const struct plan *plan,
			  const struct reading *readings, size_t core_index)
{
	size_t counters = plan->counters.len;

	for (size_t i = 0; i < plan_measures(plan); i++) {
		if (reading_is_empty(&readings[i]))
			continue;
		struct count count = count_from_reading(&readings[i]);

		count.starved &= core_index != NOT_POOLED && i >= INPUT_COUNT &&
				 plan->counters.items[i - INPUT_COUNT].event.class == EVENT_CORE;
		count_add(&figures->measures[i].count, &count);
	}
	for (size_t i = 0; core_index != NOT_POOLED && i < counters; i++) {
		if (plan->counters.items[i].event.class != EVENT_CORE ||
		    !readings[INPUT_COUNT + i].enabled)
			continue;
		extend_pools(figures, (core_index + 1) * counters);
		pool_add_reading(&figures->pools.items[core_index * counters + i],
				 &readings[INPUT_COUNT + i]);
	}
	figures->ran = true;
}

void figures_add(struct figures *sum, const struct figures *term, const struct plan *plan,
		 size_t first)
{
	for (size_t i = first; i < plan_measures(plan); i++)
		if (!count_is_empty(&term->measures[i].count))
			count_add(&sum->measures[i].count, &term->measures[i].count);
	extend_pools(sum, term->pools.len);
	for (size_t i = 0; i < term->pools.len; i++)
		pool_add(&sum->pools.items[i], &term->pools.items[i]);
	sum->ran |= term->ran;
	sum->of_cgroup |= term->of_cgroup;
}

void figures_add_waits(struct figures *figures, const struct waits *waits)
{
	struct reading readings[INPUT_COUNT] = { 0 };

	waits_to_readings(waits, readings);
	for (int input = FIRST_SUMMED_INPUT; input < INPUT_COUNT; input++) {
		struct count count = count_from_reading(&readings[input]);

		if (count.value || count.status > PTOP_SCALED)
			count_add(&figures->measures[input].count, &count);
	}
}

/* A metric must be ready. */
static struct value value_at_hand(const struct figures *figures, const struct plan *plan,
				  struct ref ref)
{
	switch (ref.kind) {
	case REF_INPUT:
		return value_of_count(&figures->measures[ref.index].count, inputs[ref.index].scale);
	case REF_COUNTER:
		return value_of_count(&figures_counter(figures, ref.index)->count,
				      plan->counters.items[ref.index].event.scale);
	case REF_METRIC:
		return figures->metrics[ref.index].value;
	default:
		return value_unknown(PTOP_NOT_SUPPORTED);
	}
}

/* A count over less than 1% of the time is dropped: scaled up, it is mostly a false zero. */
static void drop_low_coverage(struct count *count)
{
	if (count->status == PTOP_PARTIAL && count->counted_ns < count->total_ns / 100)
		count->status = !count_suits_ratios(count) ? PTOP_NOT_SUPPORTED
				: count->starved           ? PTOP_NOT_COUNTED
							   : PTOP_UNMONITORED;
}

static void use_proc_fallback(struct figures *figures, struct measure *measure,
			      unsigned proc_fallback)
{
	struct count sum = { 0 };

	if (!proc_fallback || status_has_number(measure->count.status))
		return;
	for (int input = 0; input < INPUT_COUNT; input++)
		if (proc_fallback & INPUT_BIT(input))
			count_add(&sum, &figures->measures[input].count);
	/* They are parts of one count, over the same time. */
	sum.counted_ns /= (uint64_t)__builtin_popcount(proc_fallback);
	sum.total_ns /= (uint64_t)__builtin_popcount(proc_fallback);
	if (status_has_number(sum.status))
		*measure = (struct measure){ sum, .from_proc = true };
}

struct evaluation {
	const struct figures *figures;
	const struct plan *plan;
	const refs *operands;
	bool adds_types; /* on a CPU's row, the events of other core types count as zero */
	bool nested;
};

/* Only a formula that names this CPU's type too can be a sum over the core types. */
static bool names_own_core_type(const struct evaluation *evaluation)
{
	vec_each(operand, evaluation->operands)
		if (operand->kind == REF_COUNTER &&
		    !figures_counter(evaluation->figures, operand->index)->elsewhere &&
		    text_after(evaluation->plan->counters.items[operand->index].event.pmu, "cpu_"))
			return true;
	return false;
}

static struct value look_up(size_t name, const void *context);

/* A metric of another core type is unknown by itself, but may be a term of such a sum. */
static struct value evaluate_term(struct evaluation evaluation, size_t metric)
{
	const struct bound_formula *bound = &evaluation.plan->metrics.items[metric].value;

	evaluation.operands = &bound->operands[SCOPE_CPU];
	evaluation.nested = true;
	if (evaluation.operands->len != bound->formula.names.len)
		return value_unknown(PTOP_NOT_SUPPORTED);
	return formula_evaluate(&bound->formula, look_up, &evaluation);
}

static struct value look_up(size_t name, const void *context)
{
	const struct evaluation *evaluation = context;
	struct ref operand = evaluation->operands->items[name];
	struct value value = value_at_hand(evaluation->figures, evaluation->plan, operand);

	if (evaluation->adds_types && value.status == PTOP_NOT_SUPPORTED) {
		if (operand.kind == REF_METRIC && !evaluation->nested)
			return evaluate_term(*evaluation, operand.index);
		if (operand.kind == REF_COUNTER &&
		    figures_counter(evaluation->figures, operand.index)->elsewhere)
			return (struct value){ .coverage = 1, .status = PTOP_EXACT };
	}
	if (operand.kind == REF_COUNTER &&
	    !count_suits_ratios(&figures_counter(evaluation->figures, operand.index)->count))
		return value_unknown(PTOP_NOT_SUPPORTED);
	/* The interval is exact even for a task that slept, but its rates must come out as idle. */
	if (!evaluation->figures->ran && value.status == PTOP_EXACT &&
	    (value.number == 0 || ref_equal(operand, (struct ref){ REF_INPUT, INPUT_INTERVAL })))
		value.status = PTOP_IDLE;
	return value;
}

static struct value evaluate(const struct figures *figures, const struct plan *plan,
			     const struct bound_formula *bound)
{
	struct evaluation evaluation = { figures, plan, &bound->operands[figures->scope] };

	if (evaluation.operands->len != bound->formula.names.len)
		return value_unknown(PTOP_NOT_SUPPORTED);
	evaluation.adds_types = figures->scope == SCOPE_CPU && names_own_core_type(&evaluation);
	return formula_evaluate(&bound->formula, look_up, &evaluation);
}

/* A metric refers only to earlier ones, so taking them in order needs no recursion. */
struct value figures_evaluate(const struct figures *figures, const struct plan *plan,
			      const struct bound_formula *bound)
{
	vec_each(operand, &bound->operands[figures->scope])
		for (size_t i = 0; operand->kind == REF_METRIC && i <= operand->index; i++)
			if (!figures->metrics[i].is_ready)
				figures->metrics[i] = (struct metric_result){
					evaluate(figures, plan, &plan->metrics.items[i].value), true
				};
	return evaluate(figures, plan, bound);
}

struct value figures_value(const struct figures *figures, const struct plan *plan, struct ref ref)
{
	if (ref.kind == REF_METRIC && !figures->metrics[ref.index].is_ready)
		figures->metrics[ref.index] = (struct metric_result){
			figures_evaluate(figures, plan, &plan->metrics.items[ref.index].value), true
		};
	return value_at_hand(figures, plan, ref);
}

/* A share of time spent waiting means something however little the row ran. */
static bool is_about_waiting(const struct figures *figures, const struct plan_metric *metric)
{
	bool waits = false;

	vec_each(operand, &metric->value.operands[figures->scope]) {
		if (operand->kind != REF_INPUT)
			return false;
		waits |= (WAIT_INPUTS | CGROUP_INPUTS | INPUT_BIT(INPUT_STEAL_TIME)) &
			 INPUT_BIT(operand->index);
	}
	return waits && figures->ran && !figures->never_judged;
}

enum alert figures_alert(const struct figures *figures, const struct plan *plan, struct ref ref)
{
	if (ref.kind != REF_METRIC || !figures->ran)
		return ALERT_NONE;
	const struct plan_metric *metric = &plan->metrics.items[ref.index];
	struct value value = figures_value(figures, plan, ref);
	enum alert alert = threshold_passed(metric->bad, value.number)    ? ALERT_BAD
			   : threshold_passed(metric->warn, value.number) ? ALERT_WARN
									  : ALERT_NONE;

	if (!alert || !(figures->active || is_about_waiting(figures, metric)) ||
	    !value_known(value))
		return ALERT_NONE;
	if (!metric->gate.text)
		return alert;
	struct value gate = figures_evaluate(figures, plan, &metric->gate);

	return value_known(gate) && threshold_passed(metric->gate_limit, gate.number) ? alert
										      : ALERT_NONE;
}

static struct value least_coverage(const struct figures *figures, const struct plan *plan)
{
	double least = HUGE_VAL;
	enum ptop_status reason = PTOP_NOT_SUPPORTED;

	for (size_t i = 0; i < plan->counters.len; i++) {
		const struct count *count = &figures_counter(figures, i)->count;

		if (status_has_number(count->status) || count->status == PTOP_NOT_COUNTED)
			least = fmin(least, count_coverage(count));
		else if (count->status < reason)
			reason = count->status;
	}
	if (isinf(least))
		return value_unknown(reason);
	return (struct value){ 100 * least, 1, figures->ran ? PTOP_EXACT : PTOP_IDLE };
}

void figures_forget_metrics(struct figures *figures, const struct plan *plan)
{
	for (size_t i = 0; i < plan->metrics.len; i++)
		figures->metrics[i].is_ready = false;
}

void figures_finish(struct figures *figures, const struct plan *plan, uint64_t interval_ns)
{
	struct reading interval = reading_whole(interval_ns, interval_ns);
	double cpu_ns = (double)figures->measures[INPUT_CPU_TIME].count.value;

	figures->measures[INPUT_INTERVAL].count = count_from_reading(&interval);
	figures->active = figures->ran && !figures->never_judged &&
			  100 * cpu_ns >= plan->min_cpu * (double)interval_ns;
	for (size_t i = 0; i < plan->counters.len; i++) {
		if (figures->pools.len)
			pool_complete_sum(
				&figures->measures[INPUT_COUNT + i].count, &figures->pools.items[i],
				figures->pools.len / plan->counters.len, plan->counters.len);
		drop_low_coverage(&figures->measures[INPUT_COUNT + i].count);
		use_proc_fallback(figures, &figures->measures[INPUT_COUNT + i],
				  plan->counters.items[i].proc_fallback);
	}
	figures->coverage = least_coverage(figures, plan);
	figures_forget_metrics(figures, plan);
}
