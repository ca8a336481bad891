#include "pipeline/monitor.h"

#include <sys/param.h>
#include <unistd.h>

#include "cli/cli.h"
#include "config/planner.h"
#include "pipeline/about.h"
#include "util/clock.h"
#include "util/text.h"

/* Long enough to find what is running, so that the first interval has counts. */
#define FIRST_LOOK (50 * NS_PER_MS)
#define FRAMES_FOR_A_TRIM 16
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
		.headline_scope =
			monitor->findings.examination.counts_cpus ? SCOPE_CPU : SCOPE_TASK,
	};

	return plan_new(config, &request, error);
}

static struct plan *plan_what_counts(const struct monitor *monitor, struct error *error)
{
	struct plan *plan = monitor_plan(monitor, monitor->config, "overview", error);

	if (!plan || live_has_hardware_column(plan, monitor->options->view.scope))
		return plan;
	plan_free(plan);
	return monitor_plan(monitor, monitor->config, "software", error);
}

static bool choose_plan(struct monitor *monitor, struct error *error)
{
	const struct options *options = monitor->options;
	const char *named =
		options->screen || options->events ? options->screen : monitor->config->screen;

	findings_refresh(&monitor->findings, NULL, true);
	monitor->automatic = !named && !options->events;
	monitor->plan = monitor->automatic ? plan_what_counts(monitor, error)
					   : monitor_plan(monitor, monitor->config, named, error);
	return monitor->plan;
}

struct plan *monitor_swap_plan(struct monitor *monitor, struct plan *plan)
{
	struct plan *old = monitor->plan;

	monitor->plan = plan;
	monitor->about.plan_number++;
	model_forget_totals(monitor->model);
	monitor->source->ops->set_plan(monitor->source, plan);
	monitor_restart_interval(monitor);
	return old;
}

struct plan *monitor_review(struct monitor *monitor, const struct frame *frame)
{
	struct findings *findings = &monitor->findings;
	struct source *source = monitor->source;
	bool was_healthy = findings->diagnosis.healthy;
	bool counted_cpus = findings->examination.counts_cpus;
	bool reopened = frame->summary.reopenings != monitor->reopenings;
	struct error error;

	/* A plan without hardware events would never notice them coming. */
	if (!reopened && (was_healthy || now_ns() < findings->examined_at + REVIEW_PAUSE))
		return NULL;
	monitor->reopenings = frame->summary.reopenings;
	findings_refresh(findings, source, true);
	if (!reopened && was_healthy == findings->diagnosis.healthy)
		return NULL;
	source->ops->make_room(source, true);
	struct plan *plan = monitor->automatic ? plan_what_counts(monitor, &error)
					       : monitor_plan(monitor, monitor->config,
							      monitor->plan->screen, &error);

	source->ops->make_room(source, false);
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

int monitor_init(struct monitor *monitor, struct options *options, struct error *error)
{
	bool interactive = options->kind == COMMAND_MONITOR && !options->batch;

	*monitor = (struct monitor){
		.options = options,
		.interactive = interactive,
		.config = config_load(options->config, error),
		.model_options = { interactive, interactive || options->view.totals,
				   options->view.totals },
		.model = model_new(&monitor->model_options),
		.capture = { -1, -1, -1, false },
		.wants = { .view = options->view.scope,
			   .all_threads = options->view.threads,
			   .cgroups = options->view.cgroups,
			   .only_cgroups = options->view.cgroups && options->batch &&
					   options->kind == COMMAND_MONITOR,
			   .one_user = options->view.one_user,
			   .user = options->view.user },
	};
	if (!monitor->config || !choose_plan(monitor, error))
		return EXIT_USAGE;
	monitor_set_delay(monitor, options->delay > 0 ? options->delay : monitor->config->delay);
	about_init(&monitor->about, options, &monitor->findings.examination.facts);
	if (!check_pids(&options->targets, error))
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
		uint64_t next = monitor->source->ops->service(monitor->source);

		sleep_ns(excess(MIN(next, end), now_ns()));
	}
}

bool monitor_attaches_late(const struct monitor *monitor)
{
	return live_engine(monitor->source)->engine == ENGINE_TASK &&
	       targets_are_all(&monitor->options->targets) &&
	       monitor->plan->scopes & SCOPE_BIT(SCOPE_TASK) && !monitor->wants.only_cgroups;
}

int monitor_start(struct monitor *monitor, struct error *error)
{
	const struct targets *targets = &monitor->options->targets;

	monitor->source =
		live_new(monitor->options->engine, targets, &monitor->wants, monitor->plan, error);
	if (!monitor->source)
		return EXIT_FAILURE;
	monitor->due = now_ns() + monitor->wants.interval_ns;
	int status = child_release(&monitor->child, error);

	if (!status && (monitor->interactive || monitor_attaches_late(monitor)))
		monitor_idle(monitor, FIRST_LOOK);
	return status;
}

void monitor_settle(struct monitor *monitor)
{
	if (monitor_attaches_late(monitor))
		monitor_restart_interval(monitor); /* attaches to what the first look saw running */
	if (!monitor->child.pid && live_engine(monitor->source)->engine == ENGINE_TASK)
		monitor_restart_interval(monitor);
}

/* The allocator would keep what a burst of short processes, a pause or a profile took. */
static void return_memory(struct monitor *monitor)
{
	size_t samples = monitor->tick.samples.len;

	if (monitor->recent_peak > BURST_SAMPLES && samples < monitor->recent_peak / 2) {
		alloc_trim();
		monitor->recent_peak /= 2;
	} else if (monitor->frames % FRAMES_FOR_A_TRIM == FRAMES_FOR_A_TRIM - 1) {
		alloc_trim();
	}
	monitor->recent_peak = MAX(monitor->recent_peak, samples);
}

const struct frame *monitor_frame(struct monitor *monitor)
{
	uint64_t now = now_ns();
	uint64_t interval = monitor->wants.interval_ns;

	monitor->source->ops->tick(monitor->source, &monitor->tick);
	child_reap_orphans(&monitor->child);
	return_memory(monitor);
	/* Keep the beat, unless that would make the next interval far too short. */
	bool on_time = now >= monitor->due && now - monitor->due < interval / 2;

	monitor->due = (on_time ? monitor->due : now) + interval;
	return model_apply(monitor->model, monitor->plan, &monitor->tick);
}

struct span monitor_record(struct monitor *monitor, struct recorder *recorder,
			   const struct frame *frame)
{
	struct about *about = &monitor->about;

	about_diagnosis(about, &monitor->findings.diagnosis);
	about->delay_ns = monitor->wants.interval_ns;
	about->memory_unread = !monitor->wants.memory;
	return recorder_add(recorder, about, frame, &monitor->tick);
}

void monitor_restart_interval(struct monitor *monitor)
{
	monitor->due = now_ns() + monitor->wants.interval_ns;
	monitor->source->ops->tick(monitor->source, &monitor->tick);
	model_describe(monitor->model, &monitor->tick);
}

struct signals monitor_wait(struct monitor *monitor, struct pollfd *fds, size_t count,
			    uint64_t deadline)
{
	uint64_t next = monitor->source ? monitor->source->ops->service(monitor->source) : NEVER;
	struct signals signals = signals_wait(fds, count, MIN(next, deadline));

	if (signals.ending && signals.from_kill)
		child_signal(&monitor->child, signals.ending);
	return signals;
}

bool monitor_is_over(const struct monitor *monitor)
{
	return (monitor->options->frames && monitor->frames >= monitor->options->frames) ||
	       monitor->source->ops->finished(monitor->source);
}

static int wait_for_command(struct monitor *monitor)
{
	bool started = monitor->child.gate < 0;
	uint64_t tell_at = monitor->interactive ? now_ns() + NS_PER_S : NEVER;

	while (started && !child_has_ended(&monitor->child)) {
		capture_replay(&monitor->capture);
		struct pollfd output = { monitor->capture.from, POLLIN, 0 };

		if (monitor_wait(monitor, &output, 1, tell_at).suspend)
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
	if (monitor->source)
		monitor->source->ops->free(monitor->source);
	monitor->source = NULL;
	if (monitor->child.pid) {
		int command_status = monitor->stops_command
					     ? child_stop(&monitor->child, &monitor->capture).status
					     : wait_for_command(monitor);

		status = status ? status : command_status;
	}
	capture_close(&monitor->capture);
	findings_done(&monitor->findings);
	tick_done(&monitor->tick);
	model_free(monitor->model);
	plan_free(monitor->plan);
	config_free(monitor->config);
	vec_free(&monitor->wants.shown);
	return status;
}
