#include "model/rules.h"

#include <sys/param.h>

#include "model/memory_rule.h"
#include "model/rollup.h"
#include "util/text.h"

/* Three intervals of a second can add up to a little less than three seconds. */
#define JITTER_DIVISOR 20
#define FAR_MORE (UINT64_C(1) << 60)
#define REMEMBERED_OUTCOMES 16

enum outcome {
	FAILS,
	UNKNOWN,
	HOLDS,
};

/* A task's id changes with the engine, so a process is known by its pid and its start. */
struct subject {
	uint64_t id, start_ns;
};

/* A row for which a rule holds, or has fired and is not known to have stopped holding. */
struct holding {
	struct subject subject;
	uint64_t held_ns;
	uint64_t kept_in; /* the latest of the rule's frames that kept it */
	bool fired;
	UT_hash_handle hh;
};

struct rule_state {
	char *name, *when;
	enum rule_scope scope;
	struct holding *rows;
	unsigned known, unknown; /* a bit for each comparison that has ever been so */
	enum ptop_status latest_unknown;
	struct rule_tally tally;
};

struct candidate {
	const struct row *row;
	struct value value;
	uint64_t held_ns;
	double severity;
	size_t order;
};

struct round {
	const struct frame *frame;
	const struct plan_rule *rule;
	struct rule_state *state;
	/* An interval that a change of screen cut short is too noisy to show that a rule has ended.
	 */
	bool brief;
	VEC(struct candidate) candidates;
};

static struct value value_of(const struct frame *frame, const struct figures *figures,
			     const struct plan_condition *condition)
{
	return condition->is_load ? frame->load
				  : figures_evaluate(figures, frame->plan, &condition->value);
}

static struct value value_of_row(const struct frame *frame, const struct row *row,
				 const struct plan_condition *condition)
{
	if (!row->task || !condition_reads_memory(condition))
		return value_of(frame, row->figures, condition);
	const struct task_info *info = &row->task->info;

	return info->exited || info->kernel_thread
		       ? value_unknown(PTOP_UNDEFINED)
		       : (struct value){ (double)info->rss_bytes, 1, PTOP_EXACT };
}

/*
 * A partial count is a lower bound. So a comparison is decided only if it comes out the same when
 * any one of those counts is in truth far greater.
 */
static bool is_decided(const struct frame *frame, const struct figures *figures,
		       const struct plan_condition *condition, bool passed)
{
	const struct plan *plan = frame->plan;
	size_t measures = plan_measures(plan);
	struct figures trial;
	bool decided = true;

	if (condition->is_load)
		return threshold_passed(condition->limit, 100) == passed;
	figures_init(&trial, plan, figures->scope);
	trial.ran = figures->ran;
	memcpy(trial.measures, figures->measures, measures * sizeof(*trial.measures));
	for (size_t i = 0; decided && i < measures; i++) {
		if (figures->measures[i].count.status != PTOP_PARTIAL)
			continue;
		trial.measures[i].count.value = FAR_MORE;
		figures_forget_metrics(&trial, plan);
		struct value value = value_of(frame, &trial, condition);

		decided = value_known(value) &&
			  threshold_passed(condition->limit, value.number) == passed;
		trial.measures[i] = figures->measures[i];
	}
	figures_done(&trial);
	return decided;
}

static enum outcome compare(const struct round *round, const struct row *row, size_t index)
{
	const struct figures *figures = row->figures;
	const struct frame *frame = round->frame;
	const struct plan_condition *condition = &round->rule->conditions.items[index];
	struct value value = value_of_row(frame, row, condition);
	bool passed = threshold_passed(condition->limit, value.number);

	if (value.status > PTOP_UNDEFINED) {
		round->state->unknown |= 1U << index;
		round->state->latest_unknown = value.status;
	} else if (figures->ran || round->rule->scope != RULE_TASK) {
		round->state->known |= 1U << index;
	}
	/* A task that did not run is known to have no IPC, high or low. */
	if (value.status == PTOP_UNDEFINED)
		return FAILS;
	if (!value_known(value) ||
	    (value.status == PTOP_PARTIAL && !is_decided(frame, figures, condition, passed)))
		return UNKNOWN;
	return passed ? HOLDS : FAILS;
}

static enum outcome outcome_of(const struct round *round, const struct row *row)
{
	enum outcome outcome = HOLDS;

	for (size_t i = 0; outcome != FAILS && i < round->rule->conditions.len; i++) {
		enum outcome next = compare(round, row, i);

		outcome = MIN(outcome, next);
	}
	return outcome;
}

static struct subject subject_of(const struct row *row)
{
	if (row->task)
		return (struct subject){ (uint64_t)row->task->info.pid, row->task->info.start_ns };
	return (struct subject){ .id = row->sum ? rollup_id(0, row->sum->label)
						: (uint64_t)row->cpu };
}

static void add_candidate(struct round *round, const struct row *row, uint64_t held_ns)
{
	const struct plan_condition *first = round->rule->conditions.items;
	struct value value = value_of_row(round->frame, row, first);
	struct candidate candidate = {
		.row = row,
		.value = value,
		.held_ns = held_ns,
		.severity = first->limit.comparison >= COMPARE_ABOVE ? value.number : -value.number,
		.order = round->candidates.len,
	};

	*vec_push(&round->candidates) = candidate;
}

static void note_outcome(struct round *round, const struct row *row, enum outcome outcome)
{
	struct rule_state *state = round->state;
	uint64_t interval_ns = round->frame->summary.interval_ns;
	struct subject subject = subject_of(row);
	struct holding *holding;

	/* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): all is set */
	HASH_FIND(hh, state->rows, &subject, sizeof(subject), holding);
	if (outcome == UNKNOWN) {
		if (holding && holding->fired)
			holding->kept_in = state->tally.frames;
		return;
	}
	if (!holding) {
		holding = xcalloc(1, sizeof(*holding));
		holding->subject = subject;
		HASH_ADD(hh, state->rows, subject, sizeof(subject), holding);
	} else if (holding->kept_in == state->tally.frames) {
		return; /* A change of engine lists a process twice. */
	}
	holding->kept_in = state->tally.frames;
	holding->held_ns = saturating_add(holding->held_ns, interval_ns);
	if (holding->fired ||
	    saturating_add(holding->held_ns, interval_ns / JITTER_DIVISOR) < round->rule->for_ns)
		return;
	holding->fired = true;
	add_candidate(round, row, holding->held_ns);
}

/* Tasks that rest alike share their figures, so a thousand sleepers are judged as one. */
static void judge_rows(struct round *round, enum row_kind kind)
{
	struct {
		const struct figures *figures;
		enum outcome outcome;
	} known[REMEMBERED_OUTCOMES] = { { NULL } };
	bool reads_memory = rule_reads_memory(round->rule);

	vec_each(row, &round->frame->rows) {
		if (row->kind != kind)
			continue;
		size_t slot = (uintptr_t)row->figures / sizeof(struct figures) % ARRAY_LEN(known);

		if (reads_memory || known[slot].figures != row->figures) {
			known[slot].figures = row->figures;
			known[slot].outcome = outcome_of(round, row);
		}
		if (known[slot].outcome == HOLDS ||
		    (known[slot].outcome == UNKNOWN && round->state->rows))
			note_outcome(round, row, known[slot].outcome);
	}
}

static void forget_rows(struct rule_state *state, uint64_t first_kept)
{
	struct holding *holding, *next;

	state->tally.rows = 0;
	HASH_ITER(hh, state->rows, holding, next) {
		if (holding->kept_in >= first_kept) {
			state->tally.rows += holding->fired;
			continue;
		}
		/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it misreads uthash's links */
		HASH_DEL(state->rows, holding);
		free(holding);
	}
}

static int worst_first(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	return a->severity != b->severity ? ORDER(b->severity, a->severity)
					  : ORDER(a->order, b->order);
}

static void add_firings(struct round *round, struct fired *fired)
{
	const struct plan_rule *rule = round->rule;
	size_t listed = MIN(round->candidates.len, MAX_FIRINGS_OF_A_RULE);

	vec_sort(&round->candidates, worst_first);
	for (size_t i = 0; i < listed; i++) {
		const struct candidate *candidate = &round->candidates.items[i];
		const struct row *row = candidate->row;

		*vec_push(&fired->firings) = (struct firing){
			.alert = xstrdup(rule->name),
			.when = xstrdup(rule->when),
			.scope = rule->scope,
			.time_ns = round->frame->summary.time_ns,
			.pid = row->task ? row->task->info.pid : 0,
			.cpu = row->cpu,
			.name = xstrdup(row->task || row->sum ? row_name(row) : ""),
			.value = candidate->value,
			.held_ns = candidate->held_ns,
			.left_out = i + 1 == listed ? round->candidates.len - listed : 0,
		};
	}
	round->state->tally.firings += round->candidates.len;
}

static void judge_rule(struct round *round, struct fired *fired)
{
	static const enum row_kind kinds[] = {
		[RULE_TASK] = ROW_PROCESS, [RULE_CPU] = ROW_CPU, [RULE_CGROUP] = ROW_CGROUP
	};
	const struct row machine = { ROW_TOTAL,
				     .figures = round->frame->totals[round->rule->rows] };

	round->state->tally.frames++;
	if (round->rule->scope == RULE_MACHINE) {
		enum outcome outcome = outcome_of(round, &machine);

		if (outcome != FAILS)
			note_outcome(round, &machine, outcome);
	} else {
		judge_rows(round, kinds[round->rule->scope]);
	}
	forget_rows(round->state, round->brief ? 0 : round->state->tally.frames);
	add_firings(round, fired);
	struct rule_state *state = round->state;

	state->tally.lack = state->unknown & ~state->known ? state->latest_unknown : PTOP_IDLE;
	if (round->rule->scope == RULE_CGROUP && !(state->known | state->unknown))
		state->tally.lack = PTOP_UNMONITORED;
	*vec_push(&fired->tallies) = state->tally;
	vec_free(&round->candidates);
}

static bool is_state_of(const struct rule_state *state, const struct plan_rule *rule)
{
	return state->name && !strcmp(state->name, rule->name) &&
	       !strcmp(state->when, rule->when) && state->scope == rule->scope;
}

static bool follows_plan(const struct rule_states *states, const struct plan *plan)
{
	bool same = states->rules.len == plan->rules.len;

	for (size_t i = 0; same && i < plan->rules.len; i++)
		same = is_state_of(&states->rules.items[i], &plan->rules.items[i]);
	return same;
}

static struct rule_state take_state(struct rule_states *states, const struct plan_rule *rule)
{
	vec_each(state, &states->rules) {
		if (is_state_of(state, rule)) {
			struct rule_state taken = *state;

			*state = (struct rule_state){ .name = NULL };
			return taken;
		}
	}
	return (struct rule_state){ .name = xstrdup(rule->name),
				    .when = xstrdup(rule->when),
				    .scope = rule->scope };
}

static void follow_plan(struct rule_states *states, const struct plan *plan)
{
	struct rule_states ordered = { 0 };

	vec_each(rule, &plan->rules)
		*vec_push(&ordered.rules) = take_state(states, rule);
	rule_states_clear(states);
	*states = ordered;
}

static void drop_recorded_firings(struct fired *fired, const struct plan *plan)
{
	size_t kept = 0;

	vec_each(firing, &fired->firings) {
		bool replaced = false;

		vec_each(rule, &plan->rules)
			replaced |= text_iequal(rule->name, firing->alert);
		if (replaced)
			firing_done(firing);
		else
			fired->firings.items[kept++] = *firing;
	}
	fired->firings.len = kept;
}

void rules_judge(struct rule_states *states, const struct frame *frame, uint64_t delay_ns,
		 struct fired *fired)
{
	const struct plan *plan = frame->plan;

	if (!follows_plan(states, plan))
		follow_plan(states, plan);
	drop_recorded_firings(fired, plan);
	vec_each(rule, &plan->rules) {
		struct round round = { .frame = frame,
				       .rule = rule,
				       .state = &states->rules.items[rule - plan->rules.items],
				       .brief = frame->summary.interval_ns < delay_ns / 2 };

		judge_rule(&round, fired);
	}
}

void rule_states_clear(struct rule_states *states)
{
	vec_each(state, &states->rules) {
		forget_rows(state, UINT64_MAX);
		free(state->name);
		free(state->when);
	}
	vec_free(&states->rules);
}
