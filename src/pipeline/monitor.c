#include "pipeline/monitor.h"

#include <sys/param.h>
#include <unistd.h>

#include "config/planner.h"
#include "model/memory_rule.h"
#include "pipeline/about.h"
#include "process/privilege.h"
#include "util/clock.h"
#include "util/message.h"
#include "util/text.h"

/* Long enough to find what is running, so that the first interval has counts. */
#define FIRST_LOOK (50 * NS_PER_MS)
#define FRAMES_FOR_A_TRIM 60
#define FIRST_TRIM 3 /* by when the start is over */
#define BURST_SAMPLES 256
#define REVIEW_PAUSE (3 * NS_PER_S)

/* Whether every view may be asked for, now or in a replay. */
static bool serves_all_views(const struct monitor *monitor)
{
	return monitor->interactive || monitor->options->kind != COMMAND_MONITOR;
}

struct plan *monitor_plan(const struct monitor *monitor, const struct config *config,
			  const char *screen, struct error *error)
{
	const struct options *options = monitor->options;
	struct plan_request request = {
		.screen = screen,
		.events = screen ? NULL : options->events,
		.extra_column = *options->view.sort ? options->view.sort : NULL,
		.scopes = serves_all_views(monitor) ? ALL_SCOPES : SCOPE_BIT(options->view.scope),
		.headlines = serves_all_views(monitor),
		.socket_events = options->default_events,
		.headline_scope =
			monitor->findings.examination.counts_cpus ? SCOPE_CPU : SCOPE_TASK,
		.cgroups = serves_all_views(monitor) || options->view.cgroups,
		.drill_down = serves_all_views(monitor),
		.rules = true,
		.interactive = monitor->interactive,
	};

	if (monitor->topdown) {
		request.topdown = monitor->topdown;
		request.extra_column = NULL;
		request.headlines = false;
	}
	struct plan *plan = plan_new(config, &request, error);

	/* Any process of a recording may come to be inspected. */
	if (plan && !monitor->interactive)
		plan->drill_down_inputs = 0;
	return plan;
}

static bool has_socket_events(const struct plan *plan)
{
	vec_each(counter, &plan->counters)
		if (counter->event.class == EVENT_OTHER && counter->event.encoded == PTOP_EXACT)
			return true;
	return false;
}

static struct plan *plan_what_counts(const struct monitor *monitor, struct error *error)
{
	const struct view_options *view = &monitor->options->view;
	struct plan *plan = monitor_plan(monitor, monitor->config,
					 view->sockets ? "memory" : "overview", error);

	if (!plan || (view->sockets && has_socket_events(plan)) ||
	    plan_has_working_hardware(plan, view->scope))
		return plan;
	plan_free(plan);
	return monitor_plan(monitor, monitor->config,
			    monitor->interactive ? TIME_SCREEN : "software", error);
}

static bool uses_core(const struct plan *plan, enum scope scope)
{
	for (size_t i = 0; i < plan->counters.len; i++)
		vec_each(column, &plan->columns[scope])
			if (plan->counters.items[i].event.class == EVENT_CORE &&
			    plan_uses_counter(plan, *column, scope, i))
				return true;
	return false;
}

/* NULL if no screen was chosen last time, or if that one has gone or has nothing to count now. */
static struct plan *plan_saved_screen(const struct monitor *monitor)
{
	const char *name = saved_setting(&monitor->saved, monitor->config, KEY_SCREEN);
	struct error ignored;

	if (monitor->options->screen || monitor->options->events || !*name ||
	    text_iequal(name, monitor->config->screen ? monitor->config->screen : "auto"))
		return NULL;
	struct plan *plan = monitor_plan(monitor, monitor->config, name, &ignored);
	const struct screen_def *screen = config_screen(monitor->config, name, &ignored);

	if (!plan || !screen->section->place.built_in || screen_is_saved(screen) ||
	    !uses_core(plan, SCOPE_TASK) || plan_has_working_hardware(plan, SCOPE_TASK))
		return plan;
	plan_free(plan);
	return NULL;
}

static bool choose_plan(struct monitor *monitor, struct error *error)
{
	const struct options *options = monitor->options;
	const char *named =
		options->screen || options->events ? options->screen : monitor->config->screen;

	findings_refresh(&monitor->findings, NULL, true);
	monitor->plan = plan_saved_screen(monitor);
	if (monitor->plan)
		return true;
	monitor->automatic = !named && !options->events;
	monitor->plan = monitor->automatic ? plan_what_counts(monitor, error)
					   : monitor_plan(monitor, monitor->config, named, error);
	return monitor->plan;
}

void monitor_set_plan(struct monitor *monitor, struct plan *plan)
{
	plan_free(monitor->old_plan);
	monitor->old_plan = monitor->plan;
	monitor->plan = plan;
	monitor->new_plan = true;
	monitor->about.plan_number++;
	collector_set_plan(monitor->collector, plan);
	monitor_restart_interval(monitor);
}

struct plan *monitor_review(struct monitor *monitor)
{
	struct findings *findings = &monitor->findings;
	struct collector *collector = monitor->collector;
	const struct frame *frame = monitor->pipeline.frame;
	bool was_healthy = findings->diagnosis.healthy;
	bool counted_cpus = findings->examination.counts_cpus;
	struct error error;

	if (!frame || monitor->reviewed || monitor->topdown)
		return NULL;
	bool reopened = frame->summary.reopenings != monitor->reopenings;

	monitor->reviewed = true;
	/* An unhealthy machine is polled, since a software plan would not see counters appear. */
	if (!reopened && (was_healthy || now_ns() < findings->examined_at + REVIEW_PAUSE))
		return NULL;
	monitor->reopenings = frame->summary.reopenings;
	findings_refresh(findings, collector, true);
	if (!reopened && was_healthy == findings->diagnosis.healthy)
		return NULL;
	collector_pause(collector, true);
	struct plan *plan = monitor->automatic ? plan_what_counts(monitor, &error)
					       : monitor_plan(monitor, monitor->config,
							      monitor->plan->screen, &error);

	collector_pause(collector, false);
	if (plan &&
	    ((serves_all_views(monitor) && counted_cpus != findings->examination.counts_cpus) ||
	     (monitor->automatic && strcmp(plan->screen, monitor->plan->screen) != 0)))
		return plan;
	plan_free(plan);
	return NULL;
}

static bool check_pids(const struct targets *targets, struct error *error)
{
	vec_each(pid, &targets->pids) {
		pid_t process = proc_process_of(*pid);

		if (!process)
			return fail(error, "there is no process %d, or it is hidden from this user",
				    *pid);
		if (process != *pid)
			return fail(error, "%d is a thread of process %d (use -p %d -H)", *pid,
				    process, process);
	}
	return true;
}

void monitor_set_delay(struct monitor *monitor, double seconds)
{
	monitor->wants.interval_ns = (uint64_t)(seconds * (double)NS_PER_S);
}

/* The allocator would keep what a burst of short processes, a pause or a profile took. */
static void return_memory(struct monitor *monitor)
{
	size_t samples = monitor->tick.samples.len;

	if (monitor->recent_peak > BURST_SAMPLES && samples < monitor->recent_peak / 2) {
		alloc_trim();
		monitor->recent_peak /= 2;
	} else if (monitor->pipeline.frames % FRAMES_FOR_A_TRIM == FIRST_TRIM) {
		alloc_trim();
	}
	monitor->recent_peak = MAX(monitor->recent_peak, samples);
}

static uint64_t service(struct source *source)
{
	struct monitor *monitor = CONTAINER_OF(source, struct monitor, source);
	struct plan *plan = monitor->changes_plan ? monitor_review(monitor) : NULL;

	if (plan)
		monitor_set_plan(monitor, plan);
	alert_actions_service(&monitor->actions);
	return collector_service(monitor->collector);
}

/* The terminal sends its signals to the command too. Any other signal has to be passed on. */
static void pass_on_signal(const struct monitor *monitor, struct signals signals)
{
	if (signals.ending && signals.from_kill)
		child_signal(&monitor->child, signals.ending);
}

static enum loop_step on_signals(struct source *source, struct signals signals)
{
	struct monitor *monitor = CONTAINER_OF(source, struct monitor, source);

	pass_on_signal(monitor, signals);
	if (signals.ending && monitor->interactive)
		return LOOP_STOP;
	if (signals.child && child_has_ended(&monitor->child))
		return LOOP_LAST_FRAME;
	/* A command gets the signal too, and its end brings the last frame. */
	if (!signals.ending || monitor->child.pid)
		return LOOP_CONTINUE;
	/* A profile that is under way needs one more frame to carry it to the sinks. */
	return monitor->options->view.totals || monitor->actions.profiles.len ? LOOP_LAST_FRAME
									      : LOOP_STOP;
}

static bool next(struct source *source, struct source_tick *tick)
{
	struct monitor *monitor = CONTAINER_OF(source, struct monitor, source);
	struct about *about = &monitor->about;
	uint64_t now = now_ns();
	uint64_t interval = monitor->wants.interval_ns;
	/* Ticks keep to their schedule, unless that would make the next interval far too short. */
	bool on_time = now >= source->due && now - source->due < interval / 2;

	collector_tick(monitor->collector, &monitor->tick);
	child_reap_orphans(&monitor->child);
	return_memory(monitor);
	source->due = (on_time ? source->due : now) + interval;
	about_diagnosis(about, &monitor->findings.diagnosis);
	about->delay_ns = interval;
	about->memory_unread = !monitor->wants.memory;
	*tick = (struct source_tick){ .tick = &monitor->tick,
				      .plan = monitor->plan,
				      .about = about,
				      .new_plan = monitor->new_plan };
	monitor->new_plan = monitor->reviewed = false;
	return true;
}

static void act(struct source *source, struct fired *fired)
{
	struct monitor *monitor = CONTAINER_OF(source, struct monitor, source);

	alert_actions_take_frame(&monitor->actions,
				 (struct acting){
					 .frame = monitor->pipeline.frame,
					 .fired = fired,
					 .counts_cycles = monitor->findings.diagnosis.healthy,
					 .is_last = monitor->pipeline.over,
				 });
	monitor->wants.alert_sampling = alert_actions_use_counters(&monitor->actions);
}

/* `record` and `serve` read symbols only for the profiles of alerts. */
static bool prepare_actions(struct monitor *monitor, struct error *error)
{
	const struct options *options = monitor->options;
	bool prints_table = options->batch && options->format == FORMAT_TABLE && !options->output &&
			    !options->view.totals;
	bool profiles = options->kind == COMMAND_MONITOR;

	vec_each(rule, &monitor->plan->rules)
		profiles |= rule->profile_ns > 0;
	monitor->actions.on_screen = monitor->interactive;
	monitor->actions.silent =
		(monitor->interactive || (prints_table && isatty(STDOUT_FILENO))) &&
		isatty(STDERR_FILENO);
	return profiles || privilege_forgo_symbols(error);
}

static bool finished(const struct source *source)
{
	return collector_finished(CONTAINER_OF(source, const struct monitor, source)->collector);
}

int monitor_init(struct monitor *monitor, struct options *options, struct error *error)
{
	static const struct source_ops ops = { .service = service,
					       .on_signals = on_signals,
					       .next = next,
					       .act = act,
					       .finished = finished };
	bool interactive = options->kind == COMMAND_MONITOR && !options->batch;

	*monitor = (struct monitor){
		.source.ops = &ops,
		.options = options,
		.interactive = interactive,
		.config = config_load(options->config, error),
		.new_plan = true,
		.capture = { .from = -1, .into = -1, .store = -1 },
		.wants = { .view = options->view.scope,
			   .all_threads = options->view.threads,
			   .system = interactive || options->kind == COMMAND_RECORD,
			   .cgroups = options->view.cgroups,
			   .only_cgroups = options->view.cgroups && options->batch &&
					   options->kind == COMMAND_MONITOR,
			   .one_user = options->view.one_user,
			   .user = options->view.user },
	};
	pipeline_init(&monitor->pipeline, &monitor->source,
		      (struct model_options){ .fold_exited = interactive,
					      .keep_totals = interactive || options->view.totals,
					      .totals = options->view.totals });
	monitor->wants.model = monitor->pipeline.model;
	monitor->pipeline.frame_limit = (uint64_t)options->frames;
	if (monitor->config && interactive) {
		saved_load(&monitor->saved, options->config);
		saved_apply(&monitor->saved, monitor->config);
	} else if (monitor->config) {
		config_print_warnings(monitor->config);
	}
	if (!monitor->config || !choose_plan(monitor, error))
		return EXIT_USAGE;
	monitor_set_delay(monitor, options->delay > 0 ? options->delay : monitor->config->delay);
	about_init(&monitor->about, options, &monitor->findings.examination.facts);
	if (!check_pids(&options->targets, error) || !prepare_actions(monitor, error))
		return EXIT_FAILURE;
	/* Made before ptop changes its signals and limits, which the command would inherit. */
	if (options->command &&
	    ((monitor->interactive && !capture_open(&monitor->capture, error)) ||
	     !child_make(&monitor->child, options->command, monitor->capture.into, error)))
		return EXIT_FAILURE;
	capture_seal(&monitor->capture);
	options->targets.command = monitor->child.pid;
	options->targets.command_line = options->command;
	signals_catch();
	return 0;
}

void monitor_idle(struct monitor *monitor, uint64_t ns)
{
	for (uint64_t end = now_ns() + ns; now_ns() < end;) {
		uint64_t next = collector_service(monitor->collector);

		sleep_ns(excess(MIN(next, end), now_ns()));
	}
}

bool monitor_judges_cgroups(const struct monitor *monitor)
{
	return plan_has_rule(monitor->plan, RULE_CGROUP) && !monitor->options->no_cgroups &&
	       targets_are_all(&monitor->options->targets);
}

bool monitor_attaches_late(const struct monitor *monitor)
{
	return collector_engine(monitor->collector)->engine == ENGINE_TASK &&
	       targets_are_all(&monitor->options->targets) &&
	       monitor->plan->scopes & SCOPE_BIT(SCOPE_TASK) && !monitor->wants.only_cgroups;
}

int monitor_start(struct monitor *monitor, struct error *error)
{
	const struct options *options = monitor->options;

	monitor->wants.cgroups |= monitor_judges_cgroups(monitor);
	monitor->wants.memory |= plan_judges_memory(monitor->plan);
	vec_each(rule, &monitor->plan->rules)
		monitor->wants.only_cgroups &=
			rule->scope == RULE_CGROUP || rule->rows == SCOPE_CPU;
	monitor->collector = collector_new(options->engine, &options->targets, &monitor->wants,
					   monitor->plan, error);
	if (!monitor->collector)
		return EXIT_FAILURE;
	monitor->source.due = now_ns() + monitor->wants.interval_ns;
	int status = child_release(&monitor->child, error);

	if (!status && (monitor->interactive || monitor_attaches_late(monitor)))
		monitor_idle(monitor, FIRST_LOOK);
	return status;
}

void monitor_restart_interval(struct monitor *monitor)
{
	monitor->source.due = now_ns() + monitor->wants.interval_ns;
	collector_tick(monitor->collector, &monitor->tick);
	model_describe(monitor->pipeline.model, &monitor->tick);
}

void monitor_describe(struct monitor *monitor)
{
	collector_describe(monitor->collector, &monitor->tick);
	model_describe(monitor->pipeline.model, &monitor->tick);
}

void monitor_drop_first_interval(struct monitor *monitor)
{
	/* These inputs are changes of totals, which a tick has to read first. */
	bool reads_totals = monitor->plan->inputs &
			    (BYTE_INPUTS | (monitor->wants.cgroups ? CGROUP_INPUTS : 0));

	/* The first of these ticks attaches to the tasks that have run so far. */
	if (monitor_attaches_late(monitor))
		monitor_restart_interval(monitor);
	if (!monitor->child.pid &&
	    (collector_engine(monitor->collector)->engine == ENGINE_TASK || reads_totals))
		monitor_restart_interval(monitor);
}

static int wait_for_command(struct monitor *monitor)
{
	bool started = monitor->child.gate < 0;
	uint64_t tell_at = monitor->interactive ? now_ns() + NS_PER_S : NEVER;

	while (started && !child_has_ended(&monitor->child)) {
		capture_replay(&monitor->capture);
		struct pollfd output = { monitor->capture.from, POLLIN, 0 };
		struct signals signals = signals_wait(&output, 1, tell_at);

		pass_on_signal(monitor, signals);
		if (signals.suspend)
			signals_suspend();
		if (now_ns() >= tell_at) {
			fprintf(stderr, "ptop: waiting for the command (pid %d) to end\n",
				monitor->child.pid);
			tell_at = NEVER;
		}
		child_reap_orphans(&monitor->child);
	}
	return child_reap(&monitor->child);
}

int monitor_finish(struct monitor *monitor, int status)
{
	collector_free(monitor->collector);
	monitor->collector = NULL;
	if (monitor->child.pid) {
		int command_status = monitor->stops_command
					     ? child_stop(&monitor->child, &monitor->capture).status
					     : wait_for_command(monitor);

		status = status ? status : command_status;
	}
	alert_actions_done(&monitor->actions);
	capture_close(&monitor->capture);
	findings_done(&monitor->findings);
	tick_done(&monitor->tick);
	pipeline_done(&monitor->pipeline);
	plan_free(monitor->old_plan);
	plan_free(monitor->plan);
	config_free(monitor->config);
	saved_done(&monitor->saved);
	vec_free(&monitor->wants.shown);
	vec_free(&monitor->wants.shown_tasks);
	return status;
}
