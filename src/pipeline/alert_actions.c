#include "pipeline/alert_actions.h"

#include <inttypes.h>
#include <limits.h>
#include <poll.h>
#include <sys/param.h>
#include <unistd.h>

#include "output/json.h"
#include "process/program.h"
#include "process/words.h"
#include "profile/timed.h"
#include "util/text.h"
#include "util/utf8.h"
#include "view/firing_text.h"
#include "view/moment.h"
#include "view/sample_choice.h"

#define MOST_PROGRAMS_AT_ONCE 16
#define MOST_PROFILES_AT_ONCE MAX_PROFILES_IN_A_FRAME
#define PATIENCE_AT_THE_END (10 * NS_PER_S)
#define FRAMES_TO_FIND_A_VALUE 5
#define VARIABLES 9

enum action {
	ACTION_RUN,
	ACTION_PROFILE,
	ACTIONS
};

/* A rule may act `burst` times at once, and earns one more time in each period. */
static const struct {
	uint64_t burst, period_ns;
} rates[ACTIONS] = {
	[ACTION_RUN] = { 5, 12 * NS_PER_S },
	[ACTION_PROFILE] = { 3, 60 * NS_PER_S },
};

struct allowance {
	char *alert;
	uint64_t full_at[ACTIONS]; /* when it will have its whole burst again */
};

struct pending_profile {
	struct firing firing;
	struct timed_profile *timed;
	bool uses_counters;
};

struct pending_program {
	char *alert;
	struct words words;
	char *variables[VARIABLES + 1];
	uint64_t timeout_ns;
	bool started;
	struct program program;
};

/* A line is dropped if standard error has no room, since a stalled log must not stop the frames. */
static void log_line(const char *line, void *context)
{
	struct pollfd log = { STDERR_FILENO, POLLOUT, 0 };
	char time[MOMENT_SIZE], printable[PIPE_BUF / 4];

	(void)context;
	format_moment(time, clock_ns(CLOCK_REALTIME), true);
	utf8_copy_printable(printable, sizeof(printable), line);
	if (poll(&log, 1, 0) > 0 && log.revents == POLLOUT)
		fprintf(stderr, "ptop: %s alert %s\n", time, printable);
}

static void log_trouble(struct alert_actions *actions)
{
	if (!actions->on_screen || !actions->silent)
		log_line(actions->trouble.text, NULL);
}

static bool take_allowance(struct alert_actions *actions, const char *alert, enum action action)
{
	struct allowance *found = NULL;
	uint64_t now = now_ns(), period_ns = rates[action].period_ns;

	vec_each(allowance, &actions->allowances)
		found = strcmp(allowance->alert, alert) ? found : allowance;
	if (!found) {
		found = vec_push(&actions->allowances);
		found->alert = xstrdup(alert);
	}
	if (excess(found->full_at[action], now) > (rates[action].burst - 1) * period_ns)
		return false;
	found->full_at[action] = MAX(found->full_at[action], now) + period_ns;
	return true;
}

static bool queue_program(struct alert_actions *actions, const struct plan_rule *rule,
			  const struct firing *firing)
{
	char value[NUMBER_TEXT_SIZE], time[NUMBER_TEXT_SIZE];
	struct error ignored;

	if (actions->programs.len == MOST_PROGRAMS_AT_ONCE ||
	    !take_allowance(actions, rule->name, ACTION_RUN))
		return false;
	struct pending_program *pending = vec_push(&actions->programs);

	format_real(value, firing->value.number);
	format_seconds(time, firing->time_ns, 3);
	*pending = (struct pending_program){
		.alert = xstrdup(rule->name),
		.timeout_ns = rule->timeout_ns,
		.variables = {
			xasprintf("PTOP_ALERT=%s", firing->alert),
			xasprintf("PTOP_SCOPE=%s", rule_scope_names[firing->scope]),
			xasprintf("PTOP_PID=%.0d", firing->pid),
			xasprintf("PTOP_COMMAND=%s", firing->scope == RULE_TASK ? firing->name : ""),
			xasprintf("PTOP_CGROUP=%s", firing->scope == RULE_CGROUP ? firing->name : ""),
			firing->scope == RULE_CPU ? xasprintf("PTOP_CPU=%d", firing->cpu)
						  : xstrdup("PTOP_CPU="),
			xasprintf("PTOP_VALUE=%s", value),
			xasprintf("PTOP_STATUS=%s", status_name(firing->value.status)),
			xasprintf("PTOP_TIME=%s", time),
		},
	};
	words_split(&pending->words, rule->run, false, &ignored);
	return true;
}

static void pending_program_done(struct pending_program *pending)
{
	free(pending->alert);
	words_done(&pending->words);
	for (size_t i = 0; i < VARIABLES; i++)
		free(pending->variables[i]);
}

static bool is_over(struct pending_program *pending, struct error *failure)
{
	if (pending->started)
		return program_has_ended(&pending->program, failure);
	pending->started = program_start(&pending->program, pending->words.list.items,
					 pending->variables, pending->timeout_ns, failure);
	return !pending->started;
}

void alert_actions_service(struct alert_actions *actions)
{
	size_t kept = 0;

	vec_each(pending, &actions->programs) {
		struct error failure;

		if (!is_over(pending, &failure)) {
			actions->programs.items[kept++] = *pending;
			continue;
		}
		if (*failure.text) {
			error_set(&actions->trouble, "%s: %s %s", pending->alert,
				  pending->words.list.items[0], failure.text);
			log_trouble(actions);
		}
		pending_program_done(pending);
	}
	actions->programs.len = kept;
}

/* The rule's first name chooses the event, as the sort column does for the Functions pane. */
static bool choose_event(struct acting acting, const struct plan_rule *rule,
			 struct sample_source_request *request, struct error *error)
{
	const refs *operands = &rule->conditions.items[0].value.operands[rule->rows];
	struct sampler_request *sampling = &request->sampling;
	struct ref column = operands->len && rule->rows == SCOPE_TASK ? operands->items[0]
								      : (struct ref){ REF_NONE };
	bool counted = false;

	text_copy(sampling->name, sizeof(sampling->name),
		  sample_choice_for(acting.frame, column, acting.counts_cycles));
	sampling->callers = true;
	request->off_cpu = !strcmp(sampling->name, OFF_CPU_CHOICE);
	if (request->off_cpu)
		return true;
	vec_each(counter, &acting.frame->plan->counters) {
		if (!counted && !strcmp(counter->name, sampling->name)) {
			sampling->event = counter->event;
			counted = true;
		}
	}
	if (!counted && !event_parse(&sampling->event, sampling->name, error))
		return false;
	sampling->ipc = acting.counts_cycles;
	request->or_clock = sampling->event.class == EVENT_CORE;
	return true;
}

static struct sample_source_request target_of(const struct firing *firing)
{
	static const enum sample_target targets[RULE_SCOPES] = { [RULE_TASK] = SAMPLE_TASKS,
								 [RULE_CPU] = SAMPLE_CPU,
								 [RULE_CGROUP] = SAMPLE_CGROUP,
								 [RULE_MACHINE] = SAMPLE_MACHINE };
	struct sample_source_request request = { .target = targets[firing->scope],
						 .pid = firing->pid,
						 .cpu = firing->cpu };

	if (firing->scope == RULE_CGROUP)
		text_copy(request.cgroup, sizeof(request.cgroup), firing->name);
	return request;
}

static bool has_ended(const struct frame *frame, const struct firing *firing)
{
	vec_each(row, &frame->rows)
		if (row->kind == ROW_PROCESS && row->task->info.pid == firing->pid &&
		    !row->task->info.exited && !row->task->info.gone)
			return false;
	return firing->scope == RULE_TASK;
}

static bool start_profile(struct alert_actions *actions, struct acting acting,
			  const struct plan_rule *rule, struct firing *firing)
{
	/* Reading symbols makes ptop busy, so a profile of ptop could set off the next one. */
	if (firing->pid == getpid())
		return true;
	if (actions->profiles.len == MOST_PROFILES_AT_ONCE)
		return false;
	if (has_ended(acting.frame, firing))
		return true;
	if (!take_allowance(actions, rule->name, ACTION_PROFILE))
		return false;
	struct sample_source_request request = target_of(firing);
	struct error error;
	struct timed_profile *timed =
		choose_event(acting, rule, &request, &error)
			? timed_profile_start(&request, rule->profile_ns, &error)
			: NULL;

	if (!timed) {
		error_set(&actions->trouble, "%s: %s", rule->name, error.text);
		log_trouble(actions);
		return true;
	}
	firing->profiled = true;
	*vec_push(&actions->profiles) =
		(struct pending_profile){ firing_copy(firing), timed,
					  request.or_clock || request.sampling.ipc };
	return true;
}

static void add_profile(struct fired *fired, struct firing firing, struct timed_result result)
{
	*vec_push(&fired->profiles) = (struct kept_profile){
		.firing = firing,
		.summary = result.profile ? profile_in_brief(result.profile)
					  : xstrdup(result.error.text),
		.data = result.stored.items,
		.size = result.stored.len,
	};
	profile_free(result.profile);
}

static void collect_profiles(struct alert_actions *actions, struct acting acting)
{
	uint64_t deadline = acting.is_last ? now_ns() + PATIENCE_AT_THE_END : 0;
	size_t kept = 0;

	for (size_t i = 0; acting.is_last && i < actions->profiles.len; i++)
		timed_profile_hurry(actions->profiles.items[i].timed);
	vec_each(pending, &actions->profiles) {
		struct timed_result result;

		if (timed_profile_take(pending->timed, deadline, &result)) {
			add_profile(acting.fired, pending->firing, result);
			timed_profile_free(pending->timed);
		} else {
			actions->profiles.items[kept++] = *pending;
		}
	}
	actions->profiles.len = kept;
}

static void log_skipped(struct alert_actions *actions, const char *alert, const char *what,
			uint64_t count)
{
	if (!count)
		return;
	error_set(&actions->trouble, "%s: %s for %" PRIu64 " firing%s, being over the rate limit",
		  alert, what, count, count == 1 ? "" : "s");
	log_trouble(actions);
}

static void act(struct alert_actions *actions, struct acting acting, const struct plan_rule *rule)
{
	uint64_t skipped[ACTIONS] = { 0 };

	vec_each(firing, &acting.fired->firings) {
		if (strcmp(firing->alert, rule->name) != 0)
			continue;
		if (rule->run)
			skipped[ACTION_RUN] +=
				!queue_program(actions, rule, firing) + firing->left_out;
		if (rule->profile_ns && !acting.is_last)
			skipped[ACTION_PROFILE] +=
				!start_profile(actions, acting, rule, firing) + firing->left_out;
	}
	log_skipped(actions, rule->name, "no profile was taken", skipped[ACTION_PROFILE]);
	log_skipped(actions, rule->name, "the program was not run", skipped[ACTION_RUN]);
}

void alert_actions_take_frame(struct alert_actions *actions, struct acting acting)
{
	collect_profiles(actions, acting);
	if (!actions->silent)
		fired_each_line(acting.fired, log_line, NULL);
	for (size_t i = 0; acting.fired->firings.len && i < acting.frame->plan->rules.len; i++)
		act(actions, acting, &acting.frame->plan->rules.items[i]);
	for (size_t i = 0; i < acting.fired->tallies.len; i++)
		if (acting.fired->tallies.items[i].frames == FRAMES_TO_FIND_A_VALUE &&
		    rule_explain_lack(acting.frame, i, &actions->trouble))
			log_trouble(actions);
}

bool alert_actions_use_counters(const struct alert_actions *actions)
{
	vec_each(pending, &actions->profiles)
		if (pending->uses_counters)
			return true;
	return false;
}

void alert_actions_done(struct alert_actions *actions)
{
	alert_actions_service(actions);
	vec_each(pending, &actions->programs) {
		program_leave(&pending->program);
		pending_program_done(pending);
	}
	vec_each(pending, &actions->profiles) {
		firing_done(&pending->firing);
		timed_profile_free(pending->timed);
	}
	vec_each(allowance, &actions->allowances)
		free(allowance->alert);
	vec_free(&actions->programs);
	vec_free(&actions->profiles);
	vec_free(&actions->allowances);
}
