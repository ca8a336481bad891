#include "config/alerts.h"

#include <math.h>

#include "config/values.h"
#include "process/words.h"
#include "util/clock.h"
#include "util/suggest.h"
#include "util/text.h"

#define MAX_CONDITIONS 8
#define LONGEST_HOLD (7 * 86400)
#define LONGEST_PROFILE 60
#define LONGEST_TIMEOUT 3600
#define USUAL_TIMEOUT (10 * NS_PER_S)
#define TASK_INPUTS (BYTE_INPUTS | (INPUT_BIT(INPUT_COUNT) - INPUT_BIT(FIRST_SUMMED_INPUT)))

/* Runs a check on a key's value if the key is set, and names its line on failure. */
#define CHECK(key, check)                                    \
	(!(value = section_text(section, key)) || (check) || \
	 fail_at(section->settings[key].place, error))

/* Reads a time such as 3s, 500ms or 1m30s. A plain number is in seconds. */
static bool parse_time(const char *text, double most, uint64_t *ns, struct error *error)
{
	static const struct {
		const char *name;
		double seconds;
	} units[] = { { "ms", 1e-3 }, { "min", 60 }, { "sec", 1 },  { "s", 1 },
		      { "m", 60 },    { "h", 3600 }, { "d", 86400 } };
	const char *at = means_none(text) ? "" : text;
	double seconds = 0;

	while (is_digit(*at) || (*at == '.' && is_digit(at[1]))) {
		char *end;
		double amount = strtod(at, &end), unit = at == text && !*end ? 1 : 0;

		at = end + strspn(end, " ");
		for (size_t i = 0; unit == 0 && i < ARRAY_LEN(units); i++) {
			if (text_iafter(at, units[i].name)) {
				unit = units[i].seconds;
				at += strlen(units[i].name);
			}
		}
		seconds += unit > 0 ? amount * unit : 2 * most;
		at += strspn(at, " ");
	}
	if (*at || !(seconds <= most))
		return fail(error,
			    "expected a time up to %g s, such as 500ms, 3s or 1m, not \"%.40s\"",
			    most, text);
	*ns = (uint64_t)(seconds * (double)NS_PER_S);
	return true;
}

static bool parse_scope(const char *text, enum rule_scope *scope, struct error *error)
{
	int choice = suggest_choice(text, rule_scope_names, "scope", error);

	*scope = choice < 0 ? RULE_TASK : (enum rule_scope)choice;
	return choice >= 0;
}

/* The first of these words that stands outside parentheses, or the end of the text. */
static const char *find_outside(const char *text, const char *word, const char *other)
{
	for (int depth = 0; *text; text++) {
		depth += (*text == '(') - (*text == ')');
		if (!depth && (text_iafter(text, word) || text_iafter(text, other)))
			break;
	}
	return text;
}

/* The units are those of the RSS column. A bare number is refused, since top's is in KiB. */
static bool parse_size_threshold(const char *text, struct threshold *threshold, struct error *error)
{
	const char *unit = text + strspn(text, "<>= \t.0123456789");
	char *number = text_trim(xstrndup(text, (size_t)(unit - text)));
	bool valid = text_size_unit(unit) > 0 && parse_threshold(number, threshold, error);

	free(number);
	if (!valid)
		return fail(error,
			    "expected a size such as \"> 500M\" or \"> 1.5G\", not \"%.40s\"",
			    text);
	threshold->limit *= text_size_unit(unit);
	return true;
}

static bool check_condition(const struct config *config, struct alert_def *alert, const char *text,
			    struct error *error)
{
	const char *comparison = find_outside(text, "<", ">");
	struct condition_def *condition = vec_push(&alert->conditions);

	if (alert->conditions.len > MAX_CONDITIONS)
		return fail(error, "a rule has more than %d comparisons (split it)",
			    MAX_CONDITIONS);
	if (*find_outside(text, " or ", "|"))
		return fail(error,
			    "comparisons are joined only by \"and\" (for \"or\", write two rules)");
	if (!*comparison)
		return fail(error,
			    "expected a comparison with <, <=, > or >=, such as \"cpu > 90\"");
	condition->text = text_trim(xstrndup(text, (size_t)(comparison - text)));
	if (field_find(condition->text) == FIELD_RSS)
		return alert->scope == RULE_TASK
			       ? parse_size_threshold(comparison, &condition->limit, error)
			       : fail(error, "\"rss\" is a process's (write \"scope = task\")");
	condition->is_load =
		text_iequal(condition->text, LOAD_NAME) && !config_metric(config, LOAD_NAME);
	if (condition->is_load && alert->scope != RULE_MACHINE)
		return fail(error,
			    "\"" LOAD_NAME "\" is the whole machine's (add \"scope = machine\")");
	if (condition->is_load
		    ? !formula_parse(&condition->formula, condition->text, error)
		    : !config_formula(config, &condition->formula, &condition->text, error))
		return false;
	return parse_threshold(comparison, &condition->limit, error);
}

typedef VEC(const struct metric_def *) metric_list;

static bool add_once(metric_list *list, const struct metric_def *metric)
{
	vec_each(known, list)
		if (*known == metric)
			return false;
	*vec_push(list) = metric;
	return true;
}

/* The inputs that a formula reads, itself or through metrics that have not been seen yet. */
static unsigned inputs_behind(const struct config *config, const struct formula *formula,
			      metric_list *seen)
{
	unsigned used = 0;

	vec_each(name, &formula->names) {
		const struct metric_def *metric = config_metric(config, *name);

		if (input_find(*name) >= 0)
			used |= INPUT_BIT(input_find(*name));
		else if (metric && add_once(seen, metric))
			used |= inputs_behind(config, &metric->formula, seen);
	}
	return used;
}

/* A rule that asks rows for what they never have could never fire, so it is refused. */
static bool choose_rows(const struct config *config, struct alert_def *alert, struct error *error)
{
	metric_list seen = { 0 };

	vec_each(condition, &alert->conditions)
		alert->inputs |= inputs_behind(config, &condition->formula, &seen);
	vec_free(&seen);
	bool of_cpus = alert->scope == RULE_CPU ||
		       (alert->scope == RULE_MACHINE && !(alert->inputs & TASK_INPUTS));
	unsigned lacking = (of_cpus ? TASK_INPUTS : INPUT_BIT(INPUT_STEAL_TIME)) |
			   (alert->scope == RULE_CGROUP ? 0 : CGROUP_INPUTS);

	alert->rows = of_cpus ? SCOPE_CPU : SCOPE_TASK;
	if (!(alert->inputs & lacking))
		return true;
	int input = __builtin_ctz(alert->inputs & lacking);

	return fail(error, "this needs %s, which a %s does not have (write \"scope = %s\")",
		    inputs[input].name, rule_scope_names[alert->scope],
		    input == INPUT_STEAL_TIME          ? "cpu"
		    : CGROUP_INPUTS & INPUT_BIT(input) ? "cgroup"
						       : "task");
}

static bool check_when(const struct config *config, struct alert_def *alert, const char *text,
		       struct error *error)
{
	for (;;) {
		text += strspn(text, " \t");
		const char *end = find_outside(text, " and ", "&");
		char *part = text_trim(xstrndup(text, (size_t)(end - text)));
		bool valid = check_condition(config, alert, part, error);

		free(part);
		if (!valid || !*end)
			return valid && choose_rows(config, alert, error);
		text = end + (*end == '&' ? strspn(end, "&") : strlen(" and "));
	}
}

static bool check_program(struct alert_def *alert, const char *text, struct error *error)
{
	struct words words;

	if (means_none(text))
		return true;
	bool valid = words_split(&words, text, false, error);

	if (valid && *words.list.items[0] != '/')
		valid = fail(error, "name the program by its full path, such as /usr/bin/logger");
	if (valid && words.seems_shell)
		valid = fail(error,
			     "the program gets no shell, so | & ; < > $ and ` would do nothing "
			     "(put them in a script, or quote them)");
	words_done(&words);
	alert->run = text;
	return valid;
}

static bool check_alert(const struct config *config, struct alert_def *alert, struct error *error)
{
	const struct section *section = alert->section;
	const char *value;

	if (!section_text(section, KEY_WHEN)) {
		error_set(error, "[alert %s] needs a line such as \"when = cpu > 90\"",
			  section->name);
		return fail_at(section->place, error);
	}
	return CHECK(KEY_SCOPE, parse_scope(value, &alert->scope, error)) &&
	       CHECK(KEY_WHEN, check_when(config, alert, value, error)) &&
	       CHECK(KEY_FOR, parse_time(value, LONGEST_HOLD, &alert->for_ns, error)) &&
	       CHECK(KEY_PROFILE, parse_time(value, LONGEST_PROFILE, &alert->profile_ns, error)) &&
	       CHECK(KEY_RUN, check_program(alert, value, error)) &&
	       CHECK(KEY_TIMEOUT,
		     parse_time(value, LONGEST_TIMEOUT, &alert->timeout_ns, error) &&
			     (alert->timeout_ns ||
			      fail(error, "a program needs some time to run, such as 10s")));
}

bool alerts_check(struct config *config, struct error *error)
{
	each_section(section, &config->document, SECTION_ALERT) {
		const char *value;
		bool enabled = true;

		if (!CHECK(KEY_ENABLED, parse_switch(value, &enabled, error)))
			return false;
		if (!enabled)
			continue;
		if (config->alerts.len == MAX_RULES) {
			error_set(error, "more than %d alerts are switched on (remove some)",
				  MAX_RULES);
			return fail_at(section->place, error);
		}
		struct alert_def *alert = vec_push(&config->alerts);

		*alert = (struct alert_def){ .section = section, .timeout_ns = USUAL_TIMEOUT };
		if (!check_alert(config, alert, error))
			return false;
	}
	return true;
}

/* Whoever can change any key of the rule decides when the program runs, so each key counts. */
static bool check_owners(const struct config *config, const struct section *section,
			 struct error *error)
{
	for (int key = 0; key < KEY_COUNT; key++) {
		const struct setting *setting = &section->settings[key];

		vec_each(file, &config->exposed_files) {
			if (!setting->value || setting->place.file != file->name)
				continue;
			error_set(error,
				  "[alert %s] has `run`, which root takes only from a file that no "
				  "other user can change, and %s",
				  section->name, file->why.text);
			return fail_at(setting->place, error);
		}
	}
	return true;
}

bool alerts_check_programs(const struct config *config, struct error *error)
{
	vec_each(alert, &config->alerts)
		if (alert->run && !check_owners(config, alert->section, error))
			return false;
	return true;
}

void alerts_done(struct config *config)
{
	vec_each(alert, &config->alerts) {
		vec_each(condition, &alert->conditions) {
			free(condition->text);
			formula_done(&condition->formula);
		}
		vec_free(&alert->conditions);
	}
	vec_free(&config->alerts);
	vec_free(&config->exposed_files);
}
