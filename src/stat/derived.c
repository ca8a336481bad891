#include "stat/derived.h"

#include <float.h>
#include <math.h>

#include "counter/event_kinds.h"
#include "util/text.h"

#define NOWHERE SIZE_MAX
#define SHARE_OF(whole) "100 * this / " whole

/* `this` is the line's event, `clock` either clock, and `elapsed` the wall time; all in ns. */
/* clang-format off */
static const struct rule {
	const char *event, *formula;
	enum figure_style style;
	const char *unit;
	const char *needs; /* the rule applies only if this event was asked for too */
} rules[] = {
	{ "task-clock",              "this / elapsed",             STYLE_RATE,         "CPUs utilized" },
	{ "cpu-clock",               "this / elapsed",             STYLE_RATE,         "CPUs utilized" },
	{ "cycles",                  "this / clock",               STYLE_RATE,         "GHz" },
	{ "instructions",            "this / cycles",              STYLE_RATIO,        "insn per cycle" },
	{ "stalled-cycles-frontend", SHARE_OF("cycles"),           STYLE_PERCENT,      "frontend cycles idle" },
	{ "stalled-cycles-backend",  SHARE_OF("cycles"),           STYLE_PERCENT,      "backend cycles idle" },
	{ "branch-misses",           SHARE_OF("branches"),         STYLE_PERCENT,      "of all branches" },
	{ "cache-misses",            SHARE_OF("cache-references"), STYLE_FINE_PERCENT, "of all cache refs" },
	{ "L1-dcache-load-misses",   SHARE_OF("L1-dcache-loads"),  STYLE_PERCENT,      "of all L1-dcache accesses" },
	{ "L1-icache-load-misses",   SHARE_OF("L1-icache-loads"),  STYLE_PERCENT,      "of all L1-icache accesses" },
	{ "LLC-load-misses",         SHARE_OF("LLC-loads"),        STYLE_PERCENT,      "of all LL-cache accesses" },
	{ "dTLB-load-misses",        SHARE_OF("dTLB-loads"),       STYLE_PERCENT,      "of all dTLB cache accesses" },
	{ "iTLB-load-misses",        SHARE_OF("iTLB-loads"),       STYLE_PERCENT,      "of all iTLB cache accesses" },
	{ "cycles-t",  SHARE_OF("cycles"),                        STYLE_PERCENT, "transactional cycles", "cycles" },
	{ "cycles-ct", "100 * max(0, cycles-t - this) / cycles",  STYLE_PERCENT, "aborted cycles",       "cycles-t" },
	{ "tx-start",  "cycles-t / this",                         STYLE_WHOLE,   "cycles / transaction", "cycles-t" },
	{ "el-start",  "cycles-t / this",                         STYLE_WHOLE,   "cycles / elision",     "cycles-t" },
	{ "smi", "100 * min(this, 1) * max(0, aperf - cycles) / aperf", STYLE_PERCENT, "SMI cycles%",    "aperf" },
	{ "smi",       "this",                                    STYLE_WHOLE,   "SMI#",                 "aperf" },
};
/* clang-format on */

struct line {
	const struct inherit_setup *setup;
	const struct tally_row *row;
	size_t counter;
	const struct formula *formula;
};

static bool is_event(const struct plan_counter *counter, const char *name)
{
	const struct event *event = &counter->event;
	struct event generic = { 0 };

	if (!strcmp(name, "clock"))
		return event_is_clock(event);
	if (generic_parse(&generic, name))
		return event->class == generic.class && event->attr.type == generic.attr.type &&
		       event->attr.config == generic.attr.config;
	/* An event that a PMU lists is known by its name, which may stand between slashes. */
	const char *slash = strchr(counter->name, '/');
	const char *rest = text_after(slash ? slash + 1 : counter->name, name);

	return *event->pmu && rest && strchr("/:# ", *rest);
}

static bool was_asked_for(const struct plan *plan, const char *name)
{
	vec_each(counter, &plan->counters)
		if (is_event(counter, name))
			return true;
	return false;
}

/* A ratio never mixes cgroups, privilege levels or core types. */
static bool is_comparable(const struct line *line, size_t other)
{
	const struct member *members = line->setup->set.members;
	const struct event *mine = &members[line->counter].event;
	const struct event *theirs = &members[other].event;
	const char *cgroup = cgroup_of_counter(line->setup->counted, line->counter);

	if (cgroup && strcmp(cgroup, cgroup_of_counter(line->setup->counted, other)) != 0)
		return false;
	return event_is_clock(theirs) ||
	       (event_same_levels(mine, theirs) &&
		(line->setup->cores.count < 2 || !strcmp(mine->pmu, theirs->pmu)));
}

/* A derived figure cannot be marked, so it is left out if its operands cover different work. */
static struct value value_of_cell(const struct tally_cell *cell)
{
	if (!count_suits_ratios(&cell->sum) ||
	    (cell->sum.starved && cell->sum.status == PTOP_PARTIAL))
		return value_unknown(PTOP_NOT_COUNTED);
	return (struct value){ (double)cell->spread.mean, count_coverage(&cell->sum),
			       cell->sum.status };
}

/* Prefers the event in the line's own group, which ran at the same times, to the first counted. */
static size_t find_partner(const struct line *line, const char *name)
{
	const struct plan *plan = line->setup->set.plan;
	size_t found = NOWHERE;

	for (size_t i = 0; i < plan->counters.len; i++) {
		if (!status_has_number(line->row->cells[INPUT_COUNT + i].sum.status) ||
		    !is_comparable(line, i) || !is_event(&plan->counters.items[i], name))
			continue;
		if (plan->counters.items[i].group == plan->counters.items[line->counter].group)
			return i;
		if (found == NOWHERE)
			found = i;
	}
	return found;
}

static struct value look_up(size_t index, const void *context)
{
	const struct line *line = context;
	const char *name = line->formula->names.items[index];

	if (!strcmp(name, "elapsed"))
		return value_of_cell(&line->row->cells[INPUT_INTERVAL]);
	size_t counter = strcmp(name, "this") ? find_partner(line, name) : line->counter;

	return counter == NOWHERE ? value_unknown(PTOP_NOT_SUPPORTED)
				  : value_of_cell(&line->row->cells[INPUT_COUNT + counter]);
}

static struct value evaluate(struct line line, const char *text)
{
	struct formula formula;
	struct error error;
	struct value value = value_unknown(PTOP_UNDEFINED);

	line.formula = &formula;
	if (formula_parse(&formula, text, &error))
		value = formula_evaluate(&formula, look_up, &line);
	formula_done(&formula);
	return value;
}

struct perf_figure figure_of(struct value value, enum figure_style style, const char *unit)
{
	return (struct perf_figure){
		.known = value_known(value),
		.number = value.number,
		.style = style,
		.unit = unit,
		.uncounted = value.status > PTOP_EXACT ? fmax(1 - value.coverage, DBL_MIN) : 0,
	};
}

static void add(perf_figures *figures, struct value value, enum figure_style style,
		const char *unit)
{
	*vec_push(figures) = figure_of(value, style, unit);
}

static void add_rate(struct line line, perf_figures *figures)
{
	static const char *const units[] = { "/sec", "K/sec", "M/sec", "G/sec" };
	struct value rate = evaluate(line, "1e9 * this / clock");
	size_t unit = 0;

	rate.number *= line.setup->set.plan->counters.items[line.counter].event.scale;
	for (; rate.number > 1000 && unit + 1 < ARRAY_LEN(units); unit++)
		rate.number /= 1000;
	add(figures, rate, STYLE_RATE, units[unit]);
}

/* Of the two kinds of stall, the greater that was counted. */
static void add_stalls(struct line line, perf_figures *figures)
{
	struct value front = evaluate(line, "stalled-cycles-frontend / this");
	struct value back = evaluate(line, "stalled-cycles-backend / this");
	struct value worse = front.number > back.number ? front : back;

	add(figures, worse.number > 0 ? worse : value_unknown(PTOP_UNDEFINED), STYLE_RATIO,
	    "stalled cycles per insn");
}

/* Gives whether any rule is for the line's event. */
static bool apply_rules(struct line line, perf_figures *figures)
{
	const struct plan *plan = line.setup->set.plan;
	const struct plan_counter *counter = &plan->counters.items[line.counter];
	size_t before = figures->len;

	for (const struct rule *rule = rules; rule < rules + ARRAY_LEN(rules); rule++)
		if (is_event(counter, rule->event) &&
		    (!rule->needs || was_asked_for(plan, rule->needs)))
			add(figures, evaluate(line, rule->formula), rule->style, rule->unit);
	if (is_event(counter, "instructions") && (was_asked_for(plan, "stalled-cycles-frontend") ||
						  was_asked_for(plan, "stalled-cycles-backend")))
		add_stalls(line, figures);
	return figures->len > before;
}

void derive_figures(const struct inherit_setup *setup, const struct tally_row *row, size_t counter,
		    perf_figures *figures)
{
	struct line line = { setup, row, counter, NULL };
	size_t kept = figures->len;

	if (!apply_rules(line, figures))
		add_rate(line, figures);
	for (size_t i = kept; i < figures->len; i++)
		if (figures->items[i].known)
			figures->items[kept++] = figures->items[i];
	figures->len = kept;
}

void derive_columns(const struct inherit_setup *setup, const struct tally_row *row, size_t counter,
		    perf_figures *figures)
{
	if (!event_is_clock(&setup->set.plan->counters.items[counter].event))
		apply_rules((struct line){ setup, row, counter, NULL }, figures);
}
