#include "store/plan_codec.h"

#include "store/bounds.h"

#define MAX_DECIMALS 9

/* Codes each item of a vector as a message of its own. When reading, it allocates the items. */
#define CODE_LIST(outer, tag, list, limit, code_item)                                 \
	do {                                                                          \
		struct repetition all = codec_repeat(outer, tag, (list)->len, limit); \
		if (!(outer)->out)                                                    \
			vec_extend(list, all.count);                                  \
		vec_each(item, list) {                                                \
			struct codec own = codec_enter_next(&all);                    \
			code_item(&own, item);                                        \
			codec_leave(&own);                                            \
		}                                                                     \
	} while (0)

static void code_attributes(struct codec *codec, struct event *event)
{
	struct perf_event_attr *attr = &event->attr;

	CODE_NUMBER(codec, 1, attr->type);
	if (event->class == EVENT_TOOL)
		attr->config = code_word(codec, 14, (unsigned)attr->config, &tool_words);
	else
		CODE_NUMBER(codec, 2, attr->config);
	CODE_NUMBER(codec, 3, attr->config1);
	CODE_NUMBER(codec, 4, attr->config2);
	CODE_NUMBER(codec, 5, attr->bp_type);
	CODE_FLAG(codec, 6, attr->exclude_user);
	CODE_FLAG(codec, 7, attr->exclude_kernel);
	CODE_FLAG(codec, 8, attr->exclude_hv);
	CODE_FLAG(codec, 9, attr->exclude_idle);
	CODE_FLAG(codec, 10, attr->exclude_host);
	CODE_FLAG(codec, 11, attr->exclude_guest);
	CODE_FLAG(codec, 12, attr->pinned);
	attr->precise_ip = code_number(codec, 13, attr->precise_ip) & 3;
}

static void code_variants(struct codec *codec, unsigned tag, struct event *event)
{
	struct repetition all = codec_repeat(codec, tag, event->variant_count, MAX_CORE_PMUS);

	event->variant_count = all.count;
	for (size_t i = 0; i < all.count; i++) {
		struct codec inner = codec_enter_next(&all);

		CODE_NUMBER(&inner, 1, event->variants[i].type);
		CODE_NUMBER(&inner, 2, event->variants[i].config);
		CODE_NUMBER(&inner, 60, event->variants[i].config1);
		codec_leave(&inner);
	}
}

static void code_counter(struct codec *codec, struct plan_counter *counter)
{
	struct event *event = &counter->event;

	code_text(codec, 1, &counter->name, false);
	CODE_NUMBER(codec, 2, counter->group);
	CODE_WORD(codec, 3, event->class, &class_words);
	struct codec attributes = codec_enter(codec, 4);

	code_attributes(&attributes, event);
	codec_leave(&attributes);
	code_buffer(codec, 5, event->pmu, sizeof(event->pmu));
	code_buffer(codec, 6, event->unit, sizeof(event->unit));
	code_real(codec, 7, &event->scale);
	code_set(codec, 8, &counter->proc_fallback, &input_words);
	CODE_FLAG(codec, 9, event->levels_chosen);
	CODE_WORD(codec, 10, event->encoded, &status_words);
	code_variants(codec, 11, event);
}

static void code_group(struct codec *codec, struct plan_group *group)
{
	code_text(codec, 1, &group->name, false);
	code_set(codec, 2, &group->scopes, &scope_words);
}

/* A field or input that this release does not know is read as REF_NONE. */
static void code_ref(struct codec *codec, struct ref *ref)
{
	char name[32] = "";

	if (ref->kind == REF_FIELD)
		strncpy(name, fields[ref->index].name, sizeof(name) - 1);
	code_buffer(codec, 1, name, sizeof(name));
	unsigned input =
		code_word(codec, 2, ref->kind == REF_INPUT ? (unsigned)ref->index : INPUT_COUNT,
			  &input_words);
	uint64_t counter = code_number(codec, 3, ref->kind == REF_COUNTER ? ref->index + 1 : 0);
	uint64_t metric = code_number(codec, 4, ref->kind == REF_METRIC ? ref->index + 1 : 0);

	if (codec->out)
		return;
	if (field_find(name) >= 0)
		*ref = field_ref((enum field)field_find(name));
	else if (input < INPUT_COUNT)
		*ref = (struct ref){ REF_INPUT, input };
	else if (counter || metric)
		*ref = (struct ref){ counter ? REF_COUNTER : REF_METRIC,
				     (size_t)(counter ? counter : metric) - 1 };
}

static void code_threshold(struct codec *codec, unsigned tag, struct threshold *threshold)
{
	struct codec inner = codec_enter(codec, tag);

	CODE_WORD(&inner, 1, threshold->comparison, &comparison_words);
	code_real(&inner, 2, &threshold->limit);
	codec_leave(&inner);
}

static void code_formula(struct codec *codec, unsigned tag, struct bound_formula *bound)
{
	struct codec inner = codec_enter(codec, tag);
	struct error error;

	code_text(&inner, 1, &bound->text, true);
	if (!codec->out && bound->text && !formula_parse(&bound->formula, bound->text, &error))
		decoding_fail(codec->decoding, "a formula cannot be read");
	CODE_LIST(&inner, 2, &bound->operands[SCOPE_TASK], bound->formula.names.len, code_ref);
	CODE_LIST(&inner, 3, &bound->operands[SCOPE_CPU], bound->formula.names.len, code_ref);
	codec_leave(&inner);
}

static void code_metric(struct codec *codec, struct plan_metric *metric)
{
	code_text(codec, 1, &metric->name, false);
	code_text(codec, 2, &metric->title, false);
	code_text(codec, 3, &metric->help, false);
	code_text(codec, 4, &metric->hint, false);
	uint64_t decimals = code_number(codec, 5, (unsigned)(metric->decimals + 1));

	metric->decimals = decimals <= MAX_DECIMALS + 1 ? (int)decimals - 1 : -1;
	code_set(codec, 6, &metric->scopes, &scope_words);
	code_formula(codec, 7, &metric->value);
	code_threshold(codec, 8, &metric->warn);
	code_threshold(codec, 9, &metric->bad);
	code_formula(codec, 10, &metric->gate);
	code_threshold(codec, 11, &metric->gate_limit);
}

static void code_headline(struct codec *codec, unsigned tag, struct ref *headline)
{
	struct codec inner = codec_enter(codec, tag);

	code_ref(&inner, headline);
	codec_leave(&inner);
}

static void code_plan(struct codec *codec, struct plan *plan)
{
	code_text(codec, 1, &plan->screen, true);
	CODE_LIST(codec, 2, &plan->groups, MAX_RECORDED_COUNTERS, code_group);
	CODE_LIST(codec, 3, &plan->counters, MAX_RECORDED_COUNTERS, code_counter);
	CODE_LIST(codec, 4, &plan->metrics, MAX_RECORDED_METRICS, code_metric);
	CODE_LIST(codec, 5, &plan->columns[SCOPE_TASK], MAX_RECORDED_COLUMNS, code_ref);
	CODE_LIST(codec, 6, &plan->columns[SCOPE_CPU], MAX_RECORDED_COLUMNS, code_ref);
	code_headline(codec, 7, &plan->headlines[HEADLINE_IPC]);
	code_headline(codec, 8, &plan->headlines[HEADLINE_BRANCH_MISS]);
	code_headline(codec, 9, &plan->headlines[HEADLINE_CACHE_MISS]);
	code_headline(codec, 40, &plan->headlines[HEADLINE_WATTS]);
	code_headline(codec, 41, &plan->headlines[HEADLINE_MEMORY_READ]);
	code_headline(codec, 42, &plan->headlines[HEADLINE_MEMORY_WRITE]);
	CODE_WORD(codec, 10, plan->headline_scope, &scope_words);
	code_set(codec, 11, &plan->scopes, &scope_words);
	code_set(codec, 12, &plan->inputs, &input_words);
	code_real(codec, 13, &plan->min_cpu);
	CODE_LIST(codec, 20, &plan->columns[COLUMNS_OF_CGROUPS], MAX_RECORDED_COLUMNS, code_ref);
	CODE_LIST(codec, 21, &plan->columns[COLUMNS_OF_THREADS], MAX_RECORDED_COLUMNS, code_ref);
}

void plan_encode(bytes *out, const struct plan *plan)
{
	/* The cast is safe: when writing, the codec assigns each member the value that it has. */
	code_plan(&(struct codec){ .out = out }, (struct plan *)plan);
}

static bool in_range(const struct plan *plan, struct ref ref, size_t metrics)
{
	return (ref.kind != REF_COUNTER || ref.index < plan->counters.len) &&
	       (ref.kind != REF_METRIC || ref.index < metrics);
}

static bool all_in_range(const struct plan *plan, const refs *list, size_t metrics)
{
	vec_each(ref, list)
		if (!in_range(plan, *ref, metrics))
			return false;
	return true;
}

/* Sets each group's range of counters. Fails unless the counters are sorted by group. */
static bool gather_groups(struct plan *plan)
{
	size_t latest = 0;

	for (size_t i = 0; i < plan->counters.len; i++) {
		size_t index = plan->counters.items[i].group;

		if (index < latest || index >= plan->groups.len)
			return false;
		if (!plan->groups.items[index].count++)
			plan->groups.items[index].first = i;
		latest = index;
	}
	return true;
}

static bool references_are_valid(struct plan *plan)
{
	size_t metrics = plan->metrics.len;
	bool valid = gather_groups(plan) && plan->headline_scope < SCOPE_COUNT;

	for (int i = 0; i < HEADLINE_COUNT; i++)
		valid &= in_range(plan, plan->headlines[i], metrics);
	for (int list = 0; list < COLUMN_LISTS; list++)
		valid &= all_in_range(plan, &plan->columns[list], metrics);
	for (int scope = 0; scope < SCOPE_COUNT; scope++) {
		for (size_t i = 0; i < metrics; i++) {
			const struct plan_metric *metric = &plan->metrics.items[i];

			valid &= metric->value.text &&
				 all_in_range(plan, &metric->value.operands[scope], i) &&
				 all_in_range(plan, &metric->gate.operands[scope], metrics);
		}
	}
	return valid;
}

static void drop_unknown_columns(refs *columns)
{
	size_t kept = 0;

	vec_each(column, columns)
		if (column->kind != REF_NONE)
			columns->items[kept++] = *column;
	columns->len = kept;
}

struct plan *plan_decode(struct span message, struct decoding *decoding)
{
	struct plan *plan = plan_allocate();
	struct codec codec = { .in = message, .decoding = decoding };

	code_plan(&codec, plan);
	codec_leave(&codec);
	for (int list = 0; list < COLUMN_LISTS; list++)
		drop_unknown_columns(&plan->columns[list]);
	if (!references_are_valid(plan))
		decoding_fail(decoding, "the plan refers to what it does not hold");
	return plan;
}
