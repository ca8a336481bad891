#include "config/planner.h"

#include "config/alerts.h"
#include "config/binder.h"
#include "model/tick.h"
#include "util/text.h"

#define MAX_COUNTERS 1024

struct metric_progress {
	bool checked, allowed, planned;
	size_t index;
};

struct planner {
	struct plan *plan;
	const struct config *config;
	struct binder binder;
	bool interactive;
	bool for_topdown; /* the tree judges its nodes itself, so their gates are left out */
	VEC(struct metric_progress) metrics;        /* indexed by metric_def.number */
	VEC(const struct metric_def *) definitions; /* indexed as the plan's metrics are */
};

typedef VEC(struct named_event) named_events;

static size_t plan_metric(struct planner *planner, const struct metric_def *def, enum scope scope);

/* Planning another metric may move the result. */
static struct metric_progress *progress_of(struct planner *planner, const struct metric_def *def)
{
	if (def->number >= planner->metrics.len)
		vec_extend(&planner->metrics, def->number + 1 - planner->metrics.len);
	return &planner->metrics.items[def->number];
}

static named_events events_of(const struct planner *planner, const struct formula *formula)
{
	named_events events = { 0 };
	struct error ignored;

	vec_each(name, &formula->names) {
		if (input_find(*name) >= 0 || config_metric(planner->config, *name))
			continue;
		struct named_event *event = vec_push(&events);

		event->name = *name;
		/* A metric of the tables may name an event of a PMU that this machine lacks. */
		if (!config_event(planner->config, *name, &event->event, &ignored)) {
			event->event = (struct event){ .class = EVENT_OTHER, .scale = 1 };
			event_set_unsupported(&event->event, *name);
		}
	}
	return events;
}

static bool metric_allowed(struct planner *planner, const struct metric_def *def);

static bool formula_allowed(struct planner *planner, const struct formula *formula)
{
	named_events events = events_of(planner, formula);
	bool allowed = binder_allows(&planner->binder, events.items, events.len);

	vec_free(&events);
	vec_each(name, &formula->names) {
		const struct metric_def *used = config_metric(planner->config, *name);

		allowed = allowed && (!used || metric_allowed(planner, used));
	}
	return allowed;
}

static bool metric_allowed(struct planner *planner, const struct metric_def *def)
{
	if (!progress_of(planner, def)->checked) {
		bool allowed = formula_allowed(planner, &def->formula);

		progress_of(planner, def)->allowed = allowed;
		progress_of(planner, def)->checked = true;
	}
	return progress_of(planner, def)->allowed;
}

static refs bind_formula(struct planner *planner, const struct formula *formula, enum scope scope)
{
	named_events events = events_of(planner, formula);
	size_t *counters = xcalloc(events.len, sizeof(*counters));
	size_t next_event = 0;
	refs operands = { 0 };

	binder_bind(&planner->binder, events.items, events.len, scope, counters);
	vec_each(name, &formula->names) {
		const struct metric_def *metric = config_metric(planner->config, *name);
		int input = input_find(*name);
		struct ref operand = { REF_INPUT, (size_t)input };

		if (input >= 0)
			planner->plan->inputs |= scope == SCOPE_TASK ? INPUT_BIT(input) : 0;
		else if (metric)
			operand = (struct ref){ REF_METRIC, plan_metric(planner, metric, scope) };
		else
			operand = (struct ref){ REF_COUNTER, counters[next_event++] };
		*vec_push(&operands) = operand;
	}
	free(counters);
	vec_free(&events);
	return operands;
}

static void pack_metric(struct planner *planner, const struct metric_def *def)
{
	if (!def->listed)
		return;
	named_events events = events_of(planner, &def->formula);

	binder_pack(&planner->binder, events.items, events.len, def->listed);
	vec_free(&events);
}

static void copy_formula(struct bound_formula *bound, const char *text)
{
	struct error ignored;

	bound->text = xstrdup(text);
	formula_parse(&bound->formula, text, &ignored);
}

static char *copy_text(const struct section *section, enum key key, const char *otherwise)
{
	const char *text = section_text(section, key);

	return xstrdup(text && *text ? text : otherwise);
}

static void add_metric(struct planner *planner, const struct metric_def *def)
{
	const struct section *section = def->section;
	struct plan_metric *metric = vec_push(&planner->plan->metrics);

	*vec_push(&planner->definitions) = def;
	*metric = (struct plan_metric){
		.name = xstrdup(section->name),
		.title = copy_text(section, KEY_TITLE, section->name),
		.help = copy_text(section, KEY_HELP, ""),
		.hint = copy_text(section, KEY_HINT, ""),
		.decimals = def->decimals,
		.warn = def->warn,
		.bad = def->bad,
		.gate_limit = def->gate_limit,
	};
	copy_formula(&metric->value, def->text);
}

static size_t plan_metric(struct planner *planner, const struct metric_def *def, enum scope scope)
{
	struct metric_progress *progress = progress_of(planner, def);
	struct plan *plan = planner->plan;

	if (progress->planned && plan->metrics.items[progress->index].scopes & SCOPE_BIT(scope))
		return progress->index;
	pack_metric(planner, def);
	refs operands = bind_formula(planner, &def->formula, scope);

	progress = progress_of(planner, def);
	if (!progress->planned) {
		progress->planned = true;
		progress->index = plan->metrics.len;
		add_metric(planner, def);
	}
	plan->metrics.items[progress->index].scopes |= SCOPE_BIT(scope);
	plan->metrics.items[progress->index].value.operands[scope] = operands;
	return progress->index;
}

/* Gates (alert_when) are planned last, since one may refer to any metric, even its own. */
static void plan_gates(struct planner *planner, enum scope scope)
{
	struct plan *plan = planner->plan;

	for (size_t i = 0; i < planner->definitions.len; i++) {
		const struct metric_def *def = planner->definitions.items[i];

		if (!def->gate_text || (def->listed && planner->for_topdown) ||
		    !(plan->metrics.items[i].scopes & SCOPE_BIT(scope)) ||
		    plan->metrics.items[i].gate.operands[scope].len ||
		    !formula_allowed(planner, &def->gate))
			continue;
		refs operands = bind_formula(planner, &def->gate, scope);
		struct bound_formula *gate = &plan->metrics.items[i].gate;

		if (!gate->text)
			copy_formula(gate, def->gate_text);
		gate->operands[scope] = operands;
	}
}

/* Returns REF_NONE for a field that this scope lacks, and for events that are not allowed. */
static struct ref plan_column(struct planner *planner, const char *name, enum scope scope)
{
	const struct metric_def *metric = config_metric(planner->config, name);
	struct named_event event = { .name = (char *)name };
	struct ref column = { REF_NONE, 0 };
	struct error ignored;
	int field = config_field(planner->config, name);

	if (field >= 0) {
		if (scope == SCOPE_CPU ? fields[field].for_cpus : fields[field].for_tasks)
			column = field_ref((enum field)field);
		if (field == FIELD_BUDGET && scope == SCOPE_TASK)
			planner->plan->inputs |= TIME_INPUTS | WAIT_INPUTS;
	} else if (metric) {
		if (metric_allowed(planner, metric))
			column = (struct ref){ REF_METRIC, plan_metric(planner, metric, scope) };
	} else if (config_event(planner->config, name, &event.event, &ignored) &&
		   binder_allows(&planner->binder, &event, 1)) {
		column.kind = REF_COUNTER;
		binder_bind(&planner->binder, &event, 1, scope, &column.index);
	}
	return column;
}

static enum scope scope_of_list(unsigned list)
{
	return list < SCOPE_COUNT ? (enum scope)list : SCOPE_TASK;
}

static bool add_column(struct planner *planner, const char *name, unsigned list)
{
	struct ref column = plan_column(planner, name, scope_of_list(list));
	refs *columns = &planner->plan->columns[list];

	if (column.kind != REF_NONE && !refs_hold(columns, column))
		*vec_push(columns) = column;
	return column.kind != REF_NONE;
}

static bool fail_missing_events(const struct planner *planner, const char *name,
				struct error *error)
{
	const struct plan *recorded = planner->config->recorded;

	if (!recorded)
		return fail(error, "column \"%s\" needs events that -e does not list (add them)",
			    name);
	error_set(error, "column \"%s\" needs events that were not recorded (there are only", name);
	vec_each(counter, &recorded->counters)
		text_append(error->text, sizeof(error->text), " %s,", counter->name);
	text_append(error->text, sizeof(error->text), " and the inputs of formulas)");
	return false;
}

static bool plan_screen(struct planner *planner, const struct screen_def *screen, unsigned list,
			struct error *error)
{
	const string_list *names = screen_columns(screen, list, planner->interactive);
	bool is_saved = names == &screen->saved[list] || names == &screen->saved[SCOPE_TASK];

	vec_each(name, names)
		if (!add_column(planner, *name, list) && field_find(*name) < 0 && !is_saved)
			return fail_missing_events(planner, *name, error);
	return true;
}

static bool uses_events(const struct metric_def *def)
{
	vec_each(name, &def->formula.names)
		if (input_find(*name) < 0)
			return true;
	return false;
}

static bool is_for_tasks_only(const struct metric_def *def)
{
	vec_each(name, &def->formula.names)
		if (input_find(*name) >= FIRST_SUMMED_INPUT)
			return true;
	return false;
}

/* These cost something to read, and belong to the time screen, so -e alone does not add them. */
static bool uses_time_screen_inputs(const struct metric_def *def)
{
	const unsigned costly =
		BUDGET_INPUTS | BYTE_INPUTS | CGROUP_INPUTS | INPUT_BIT(INPUT_STEAL_TIME);

	vec_each(name, &def->formula.names)
		if (input_find(*name) >= 0 && costly & INPUT_BIT(input_find(*name)))
			return true;
	return false;
}

static void plan_event_columns(struct planner *planner, enum scope scope)
{
	add_column(planner, "pid", scope);
	add_column(planner, "user", scope);
	add_column(planner, "cpu", scope);
	for (size_t i = 0; i < planner->plan->counters.len; i++)
		*vec_push(&planner->plan->columns[scope]) = (struct ref){ REF_COUNTER, i };
	vec_each(def, &planner->config->metrics)
		if (uses_events(def))
			add_column(planner, def->section->name, scope);
	vec_each(def, &planner->config->metrics)
		if ((scope == SCOPE_TASK || !is_for_tasks_only(def)) &&
		    !uses_time_screen_inputs(def))
			add_column(planner, def->section->name, scope);
	add_column(planner, "command", scope);
}

static bool plan_extra_column(struct planner *planner, const char *name, unsigned list,
			      struct error *error)
{
	refs *columns = &planner->plan->columns[list];

	vec_each(column, columns)
		if (text_iequal(name, plan_name_of(planner->plan, *column)) ||
		    plan_column_has_title(planner->plan, *column, name))
			return true;
	vec_each(metric, &planner->config->metrics) {
		const char *title = section_text(metric->section, KEY_TITLE);

		if (((title && text_iequal(name, title)) ||
		     metric_had_title(metric->section->name, name)) &&
		    !config_metric(planner->config, name))
			name = metric->section->name;
	}
	if (!config_check_column(planner->config, name, error))
		return false;
	struct ref column = plan_column(planner, name, scope_of_list(list));

	if (column.kind == REF_NONE && field_find(name) < 0)
		return fail_missing_events(planner, name, error);
	/* A field needs no planning, and rows can be sorted by one that is not shown. */
	if (column.kind <= REF_FIELD || refs_hold(columns, column))
		return true;
	size_t at = columns->len - (columns->len > 1);

	refs_insert(columns,
		    at - (at && ref_equal(columns->items[at - 1], field_ref(FIELD_BUDGET))),
		    column);
	return true;
}

static bool has_own_list(const struct screen_def *screen, unsigned list)
{
	return screen->columns[list].len || screen->saved[list].len;
}

static bool plan_further_lists(struct planner *planner, const struct plan_request *request,
			       const struct screen_def *screen, struct error *error)
{
	if (request->cgroups && has_own_list(screen, COLUMNS_OF_CGROUPS) &&
	    (!plan_screen(planner, screen, COLUMNS_OF_CGROUPS, error) ||
	     (request->extra_column &&
	      !plan_extra_column(planner, request->extra_column, COLUMNS_OF_CGROUPS, error))))
		return false;
	unsigned before = planner->plan->inputs;
	bool planned = !request->drill_down || !has_own_list(screen, COLUMNS_OF_THREADS) ||
		       plan_screen(planner, screen, COLUMNS_OF_THREADS, error);

	planner->plan->drill_down_inputs = planner->plan->inputs & ~before;
	return planned;
}

static int largest_first(const void *a, const void *b)
{
	const struct metric_def *first = *(const struct metric_def *const *)a;
	const struct metric_def *second = *(const struct metric_def *const *)b;

	return first->formula.names.len != second->formula.names.len
		       ? ORDER(second->formula.names.len, first->formula.names.len)
		       : ORDER(first->number, second->number);
}

/* The largest formulas get their groups first, and the others then find their events in those. */
static void prepare_groups(struct planner *planner, const string_list *names, enum scope scope)
{
	VEC(const struct metric_def *) defs = { 0 };

	vec_each(name, names) {
		const struct metric_def *def = config_metric(planner->config, *name);

		if (def && (def->listed || planner->for_topdown))
			*vec_push(&defs) = def;
	}
	vec_sort(&defs, largest_first);
	vec_each(def, &defs)
		pack_metric(planner, *def);
	for (size_t i = 0; planner->for_topdown && i < defs.len; i++)
		plan_metric(planner, defs.items[i], scope);
	vec_free(&defs);
}

static bool has_socket_pmus(const struct planner *planner, const char *metric)
{
	named_events events = events_of(planner, &config_metric(planner->config, metric)->formula);
	bool has_all = events.len;

	vec_each(named, &events)
		has_all &= named->event.class == EVENT_OTHER && named->event.encoded == PTOP_EXACT;
	vec_free(&events);
	return has_all;
}

static void plan_headlines(struct planner *planner, const struct plan_request *request,
			   enum scope scope)
{
	static const char *const names[HEADLINE_COUNT] = {
		"ipc", "branch_miss", "cache_miss", "package_watts", "memory_read", "memory_write",
	};
	struct ref *headlines = planner->plan->headlines;

	for (int i = 0; i < FIRST_SOCKET_HEADLINE; i++)
		headlines[i] = plan_column(planner, names[i], scope);
	for (int i = FIRST_SOCKET_HEADLINE; scope == SCOPE_CPU && i < HEADLINE_COUNT; i++) {
		if (!has_socket_pmus(planner, names[i]))
			continue;
		const struct metric_def *def = config_metric(planner->config, names[i]);

		if (request->socket_events || metric_allowed(planner, def))
			headlines[i] = (struct ref){ REF_METRIC, plan_metric(planner, def, scope) };
	}
}

static bool plan_scope(struct planner *planner, const struct plan_request *request,
		       const struct screen_def *screen, enum scope scope, struct error *error)
{
	struct plan *plan = planner->plan;

	if (scope == SCOPE_CPU)
		add_column(planner, "cpu_id", scope);
	if (screen)
		prepare_groups(planner, screen_columns(screen, scope, planner->interactive), scope);
	if (screen && !plan_screen(planner, screen, scope, error))
		return false;
	if (!screen && planner->binder.closed)
		plan_event_columns(planner, scope);
	if (request->extra_column &&
	    !plan_extra_column(planner, request->extra_column, scope, error))
		return false;
	if (screen && scope == SCOPE_TASK && !plan_further_lists(planner, request, screen, error))
		return false;
	if (request->headlines && scope == request->headline_scope)
		plan_headlines(planner, request, scope);
	plan_gates(planner, scope);
	return plan->counters.len <= MAX_COUNTERS ||
	       fail(error, "more than %d events would be counted at once (ask for fewer)",
		    MAX_COUNTERS);
}

static bool check_recorded(struct planner *planner, const struct alert_def *def,
			   struct error *error)
{
	const struct plan *recorded = planner->config->recorded;
	unsigned missing = def->rows == SCOPE_TASK ? def->inputs & ~tick_inputs(recorded) : 0;
	const char *name = def->section->name;

	if (missing)
		return fail(
			error,
			"alert \"%s\" needs %s, which was not recorded (record with the rule in "
			"force)",
			name, inputs[__builtin_ctz(missing)].name);
	vec_each(condition, &def->conditions)
		if (!condition->is_load && !formula_allowed(planner, &condition->formula))
			return fail(error,
				    "alert \"%s\" needs events for %s that were not recorded (see "
				    "--info, and record with the rule in force)",
				    name, condition->text);
	return true;
}

static void plan_rule(struct planner *planner, const struct alert_def *def)
{
	struct plan *plan = planner->plan;
	struct plan_rule rule = {
		.name = xstrdup(def->section->name),
		.when = xstrdup(section_text(def->section, KEY_WHEN)),
		.scope = def->scope,
		.rows = def->rows,
		.for_ns = def->for_ns,
	};

	vec_each(written, &def->conditions) {
		struct plan_condition *condition = vec_push(&rule.conditions);

		condition->is_load = written->is_load;
		condition->limit = written->limit;
		if (written->is_load)
			continue;
		if (field_find(written->text) == FIELD_RSS) {
			*vec_push(&condition->value.operands[SCOPE_TASK]) = field_ref(FIELD_RSS);
			continue;
		}
		copy_formula(&condition->value, written->text);
		condition->value.operands[def->rows] =
			bind_formula(planner, &written->formula, def->rows);
	}
	if (!planner->config->recorded) {
		rule.profile_ns = def->profile_ns;
		rule.timeout_ns = def->timeout_ns;
		rule.run = def->run ? xstrdup(def->run) : NULL;
	}
	*vec_push(&plan->rules) = rule;
	plan->scopes |= SCOPE_BIT(def->rows);
	/* What a rule reads is needed for every task, not only for one that is inspected. */
	if (def->rows == SCOPE_TASK && def->inputs & plan->drill_down_inputs)
		plan->drill_down_inputs = 0;
}

static bool plan_rules(struct planner *planner, const char *file, struct error *error)
{
	const struct config *config = planner->config;

	if (!config->recorded && !alerts_check_programs(config, error))
		return false;
	planner->binder.may_add = !config->recorded;
	vec_each(def, &config->alerts) {
		if (file && strcmp(def->section->place.file, file) != 0)
			continue;
		if (config->recorded && !check_recorded(planner, def, error))
			return false;
		plan_rule(planner, def);
	}
	planner->binder.may_add = false;
	for (int scope = 0; planner->plan->rules.len && scope < SCOPE_COUNT; scope++)
		plan_gates(planner, (enum scope)scope);
	return planner->plan->counters.len <= MAX_COUNTERS ||
	       fail(error, "the alerts need more than %d events (switch some off)", MAX_COUNTERS);
}

struct plan *plan_new(const struct config *config, const struct plan_request *request,
		      struct error *error)
{
	const struct screen_def *screen = request->screen && !request->events
						  ? config_screen(config, request->screen, error)
						  : NULL;

	if (!screen && request->screen && !request->events)
		return NULL;
	struct plan *plan = plan_allocate();
	struct planner planner = { .plan = plan,
				   .config = config,
				   .interactive = request->interactive,
				   .for_topdown = request->topdown };

	*plan = (struct plan){
		.serial = plan->serial,
		.screen = screen ? xstrdup(screen->section->name) : NULL,
		.scopes = request->scopes,
		.headline_scope = request->headline_scope,
		.inputs = INPUT_BIT(INPUT_CPU_TIME) | (request->cgroups ? CGROUP_INPUTS : 0),
		.max_switch_cost = config->max_switch_cost,
		.min_cpu = config->min_cpu,
		.max_descriptors = config->max_descriptors,
	};
	bool planned = binder_init(&planner.binder, plan, config,
				   request->topdown ? NULL : request->events, error);

	screen = request->topdown ? request->topdown : screen;
	for (int scope = 0; planned && scope < SCOPE_COUNT; scope++)
		if (request->scopes & SCOPE_BIT(scope))
			planned = plan_scope(&planner, request, screen, (enum scope)scope, error);
	if (planned && request->rules)
		planned = plan_rules(&planner, request->rules_from, error);
	binder_done(&planner.binder);
	vec_free(&planner.definitions);
	vec_free(&planner.metrics);
	if (planned)
		return plan;
	plan_free(plan);
	return NULL;
}
