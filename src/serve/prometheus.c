#include "serve/prometheus.h"

#include <inttypes.h>
#include <math.h>

#include "output/escape.h"
#include "output/json.h"

static const char *const kind_names[SERIES_KINDS] = { "cpu", "socket", "cgroup", "command" };
static const char *const scope_names[SCOPE_COUNT] = { "task", "cpu" };

enum family {
	BUSY,
	EVENTS,
	MISSED,
	COVERAGE,
	FAMILIES
};

static const struct {
	const char *name, *type, *help;
} families[FAMILIES] = {
	[BUSY] = { "busy_seconds_total", "counter", "Time spent running tasks." },
	[EVENTS] = { "events_total", "counter", "Events, corrected for multiplexing." },
	[MISSED] = { "uncounted_seconds_total", "counter",
		     "Running time in which the event had no counter." },
	[COVERAGE] = { "coverage_ratio", "gauge",
		       "Share of the latest interval's running time in which the event was counted." },
};

/* The parts of one family never overlap, so that they can be summed. */
static const struct {
	const char *name, *help;
	struct {
		enum input input;
		const char *reason;
	} parts[4];
} wait_families[] = {
	{ "wait_seconds_total",
	  "Time that threads spent off the CPU, by what they waited for.",
	  { { INPUT_RUN_DELAY, "cpu" },
	    { INPUT_IO_TIME, "io" },
	    { INPUT_LOCK_TIME, "lock" },
	    { INPUT_SLEEP_TIME, "sleep" } } },
	{ "throttled_seconds_total",
	  "The part of the wait for a CPU that a cgroup's quota caused.",
	  { { INPUT_THROTTLED_TIME } } },
	{ "contended_seconds_total",
	  "The part of the wait on locks that was for a mutex or a kernel lock.",
	  { { INPUT_CONTENDED_TIME } } },
};

static void put_label(FILE *out, char before, const char *name, const char *value)
{
	putc_unlocked(before, out);
	fputs_unlocked(name, out);
	putc_unlocked('=', out);
	escape_prometheus_label(out, value);
}

static void describe(FILE *out, const char *name, const char *type, const char *help)
{
	fprintf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

/* Leaves the text empty where the number is unknown. */
static void format_value(char text[NUMBER_TEXT_SIZE], enum family family,
			 const struct series_total *total, double scale)
{
	bool known = series_total_known(total);

	*text = '\0';
	if (family == BUSY && known)
		format_seconds(text, total->value, 9);
	else if (family == EVENTS && known && scale == 1)
		snprintf(text, NUMBER_TEXT_SIZE, "%" PRIu64, total->value);
	else if (family == EVENTS && known)
		format_real(text, (double)total->value * scale);
	else if (family == MISSED && !total->missed_ns && known)
		memcpy(text, "0", 2);
	else if (family == MISSED && total->missed_ns && total->latest.status < PTOP_UNRELIABLE)
		format_seconds(text, total->missed_ns, 9);
	else if (family == COVERAGE && known && total->latest.status <= PTOP_EXACT)
		memcpy(text, "1", 2);
	else if (family == COVERAGE && (known || total->latest.status == PTOP_NOT_COUNTED))
		format_real(text, count_coverage(&total->latest));
}

static void put_series(FILE *out, const char *name, enum series_kind kind,
		       const struct series *series, const char *label, const char *text,
		       const char *value)
{
	if (!*value)
		return;
	fputs_unlocked(name, out);
	put_label(out, '{', kind_names[kind], series->label);
	if (text)
		put_label(out, ',', label, text);
	fputs_unlocked("} ", out);
	fputs_unlocked(value, out);
	putc_unlocked('\n', out);
}

static void put_family(FILE *out, const struct cumulative *cumulative, const struct plan *plan,
		       enum series_kind kind, enum family family)
{
	char name[64], value[NUMBER_TEXT_SIZE];

	snprintf(name, sizeof(name), "ptop_%s_%s", kind_names[kind], families[family].name);
	describe(out, name, families[family].type, families[family].help);
	for (const struct series *series = cumulative->series[kind]; series;
	     series = series->hh.next) {
		if (series->present && family == BUSY) {
			format_value(value, family, &series->measures[INPUT_CPU_TIME], 1);
			put_series(out, name, kind, series, NULL, NULL, value);
		}
		for (size_t i = 0; series->present && family != BUSY && i < plan->counters.len;
		     i++) {
			const struct plan_counter *counter = &plan->counters.items[i];

			format_value(value, family, &series->measures[INPUT_COUNT + i],
				     counter->event.scale);
			put_series(out, name, kind, series, "event", counter->name, value);
		}
	}
}

static void put_waits(FILE *out, const struct cumulative *cumulative, enum series_kind kind,
		      size_t family)
{
	char name[64], value[NUMBER_TEXT_SIZE];

	snprintf(name, sizeof(name), "ptop_%s_%s", kind_names[kind], wait_families[family].name);
	describe(out, name, "counter", wait_families[family].help);
	for (const struct series *series = cumulative->series[kind]; series;
	     series = series->hh.next) {
		for (size_t i = 0; i < ARRAY_LEN(wait_families[family].parts); i++) {
			enum input input = wait_families[family].parts[i].input;

			if (!series->present || !(WAIT_INPUTS & INPUT_BIT(input)))
				continue;
			format_value(value, BUSY, &series->measures[input], 1);
			put_series(out, name, kind, series, "reason",
				   wait_families[family].parts[i].reason, value);
		}
	}
}

static const struct input_family {
	const char *name, *help, *label;
	enum series_kind kind;
	struct {
		enum input input;
		const char *text;
	} parts[3];
} input_families[] = {
	{ "ptop_cpu_steal_seconds_total",
	  "Time that the hypervisor took from the CPU.",
	  NULL,
	  SERIES_CPU,
	  { { INPUT_STEAL_TIME } } },
	{ "ptop_cgroup_quota_cpus",
	  "The CPUs that the cgroup's own quota allows.",
	  NULL,
	  SERIES_CGROUP,
	  { { INPUT_QUOTA_TIME } } },
	{ "ptop_cgroup_limited_seconds_total",
	  "Time in which the cgroup's own quota was used up.",
	  NULL,
	  SERIES_CGROUP,
	  { { INPUT_LIMITED_TIME } } },
	{ "ptop_cgroup_pressure_seconds_total",
	  "Time in which some of the cgroup's threads were stalled.",
	  "resource",
	  SERIES_CGROUP,
	  { { INPUT_CPU_STALL_TIME, "cpu" },
	    { INPUT_IO_STALL_TIME, "io" },
	    { INPUT_MEMORY_STALL_TIME, "memory" } } },
	{ "ptop_command_storage_bytes_total",
	  "Bytes read from storage and written to it.",
	  "direction",
	  SERIES_COMMAND,
	  { { INPUT_BYTES_READ, "read" }, { INPUT_BYTES_WRITTEN, "write" } } },
};

static void format_input(char text[NUMBER_TEXT_SIZE], const struct series *series, enum input input)
{
	const struct series_total *total = &series->measures[input];
	uint64_t interval_ns = series->measures[INPUT_INTERVAL].latest.value;

	*text = '\0';
	/* The quotas and pressures of several cgroups do not add up to anything. */
	if (!series->present ||
	    (CGROUP_INPUTS & INPUT_BIT(input) && !strcmp(series->label, SERIES_OTHER)))
		return;
	if (input != INPUT_QUOTA_TIME)
		format_value(text, BYTE_INPUTS & INPUT_BIT(input) ? EVENTS : BUSY, total, 1);
	else if (status_has_number(total->latest.status) && interval_ns)
		format_real(text,
			    round(1e5 * (double)total->latest.value / (double)interval_ns) / 1e5);
}

static void put_inputs(FILE *out, const struct cumulative *cumulative, const struct plan *plan,
		       const struct input_family *family)
{
	enum input first = family->parts[0].input;
	char value[NUMBER_TEXT_SIZE];

	if (!cumulative->series[family->kind] || !(tick_inputs(plan) & INPUT_BIT(first)))
		return;
	describe(out, family->name, first == INPUT_QUOTA_TIME ? "gauge" : "counter", family->help);
	for (const struct series *series = cumulative->series[family->kind]; series;
	     series = series->hh.next) {
		for (size_t i = 0; i < ARRAY_LEN(family->parts) && family->parts[i].input; i++) {
			format_input(value, series, family->parts[i].input);
			put_series(out, family->name, family->kind, series, family->label,
				   family->parts[i].text, value);
		}
	}
}

/* These mean the same on every CPU, whichever events they come from. */
static const struct socket_family {
	const char *name, *help;
	int first, last; /* of the plan's headlines */
} socket_families[] = {
	{ "ptop_socket_energy_joules_total", "Energy that the package has drawn.", HEADLINE_WATTS,
	  HEADLINE_WATTS },
	{ "ptop_socket_memory_bytes_total", "Bytes that the memory controllers read and wrote.",
	  HEADLINE_MEMORY_READ, HEADLINE_MEMORY_WRITE },
};

static void put_amounts(FILE *out, const struct cumulative *cumulative, const struct plan *plan,
			const struct socket_family *family)
{
	static const char *const directions[HEADLINE_COUNT] = {
		[HEADLINE_MEMORY_READ] = "read", [HEADLINE_MEMORY_WRITE] = "write"
	};
	char value[NUMBER_TEXT_SIZE];

	if (plan->headlines[family->first].kind == REF_NONE)
		return;
	describe(out, family->name, "counter", family->help);
	for (const struct series *series = cumulative->series[SERIES_SOCKET]; series;
	     series = series->hh.next) {
		for (int i = family->first; series->present && i <= family->last; i++) {
			if (!value_known(figures_value(&series->figures, plan, plan->headlines[i])))
				continue;
			format_real(value, series->amounts[i]);
			put_series(out, family->name, SERIES_SOCKET, series, "direction",
				   directions[i], value);
		}
	}
}

static void put_event(FILE *out, const struct frame *frame, size_t index, enum scope scope,
		      bool in_detail)
{
	static const char *const modes[] = { "all", "user", "kernel" };
	const struct plan_counter *counter = &frame->plan->counters.items[index];
	const struct counter_state *state = &frame->counters[scope].items[index];
	bool counts = state->status == PTOP_EXACT;
	bool from_proc = !counts && figures_counter(frame->totals[scope], index)->from_proc;

	fputs(in_detail ? "ptop_event_info" : "ptop_event_available", out);
	put_label(out, '{', "event", counter->name);
	put_label(out, ',', "scope", scope_names[scope]);
	if (in_detail) {
		put_label(out, ',', "status",
			  counts      ? "ok"
			  : from_proc ? "from_proc"
				      : status_name(state->status));
		put_label(out, ',', "mode", counts ? modes[state->mode] : from_proc ? "all" : "");
		put_label(out, ',', "unit", counter->event.unit);
	}
	fprintf(out, "} %d\n", in_detail || counts || from_proc);
}

static void put_events(FILE *out, const struct frame *frame, bool in_detail)
{
	for (size_t i = 0; i < frame->plan->counters.len; i++)
		for (enum scope scope = SCOPE_TASK; scope < SCOPE_COUNT; scope++)
			put_event(out, frame, i, scope, in_detail);
}

static void put_single(FILE *out, const char *name, const char *type, const char *help,
		       uint64_t number)
{
	describe(out, name, type, help);
	fprintf(out, "%s %" PRIu64 "\n", name, number);
}

/* A rule that has never had a value has no series, since a zero would say that all is well. */
static void put_alerts(FILE *out, const struct frame *frame, bool totals)
{
	const char *name = totals ? "ptop_alert_firings_total" : "ptop_alert_active";

	if (frame->plan->rules.len)
		describe(out, name, totals ? "counter" : "gauge",
			 totals ? "Times that the alert has fired, for any row."
				: "Rows for which the alert has fired, and its rule still holds.");
	for (size_t i = 0; i < frame->fired.tallies.len; i++) {
		const struct rule_tally *tally = &frame->fired.tallies.items[i];

		if (tally->lack != PTOP_IDLE)
			continue;
		fputs(name, out);
		put_label(out, '{', "alert", frame->plan->rules.items[i].name);
		fprintf(out, "} %" PRIu64 "\n", totals ? tally->firings : (uint64_t)tally->rows);
	}
}

void print_prometheus(FILE *out, const struct cumulative *cumulative, const struct frame *frame)
{
	char time[NUMBER_TEXT_SIZE];

	describe(out, "ptop_build_info", "gauge", "The version, and the engine that counts tasks.");
	fprintf(out, "ptop_build_info{version=\"%s\",engine=\"%s\"} 1\n", PTOP_VERSION,
		frame->summary.engine);
	describe(out, "ptop_last_read_timestamp_seconds", "gauge", "When the counters were read.");
	format_seconds(time, frame->summary.time_ns, 3);
	fprintf(out, "ptop_last_read_timestamp_seconds %s\n", time);
	put_single(out, "ptop_reads_total", "counter", "Intervals that have been counted.",
		   cumulative->frames);
	put_single(out, "ptop_overflowed_reads_total", "counter",
		   "Intervals in which the switch engine's tables were full.",
		   cumulative->overflowed_frames);
	put_single(out, "ptop_missed_tasks_total", "counter",
		   "Tasks that the task engine never saw, whose work is in no command's series.",
		   cumulative->tasks_missed);
	put_single(out, "ptop_threads_waiting", "gauge",
		   "Threads that lack counters for want of descriptors.",
		   frame->summary.threads_waiting);
	put_alerts(out, frame, true);
	put_alerts(out, frame, false);
	describe(out, "ptop_event_available", "gauge", "Whether the event can be counted.");
	put_events(out, frame, false);
	describe(out, "ptop_event_info", "gauge", "How the event is counted, or why it is not.");
	put_events(out, frame, true);
	for (enum series_kind kind = SERIES_CPU; kind < SERIES_KINDS; kind++)
		for (enum family family = BUSY; cumulative->series[kind] && family < FAMILIES;
		     family++)
			put_family(out, cumulative, frame->plan, kind, family);
	for (enum series_kind kind = SERIES_CGROUP; kind < SERIES_KINDS; kind++)
		for (size_t i = 0; frame->plan->inputs & BUDGET_INPUTS &&
				   cumulative->series[kind] && i < ARRAY_LEN(wait_families);
		     i++)
			put_waits(out, cumulative, kind, i);
	for (size_t i = 0; i < ARRAY_LEN(input_families); i++)
		put_inputs(out, cumulative, frame->plan, &input_families[i]);
	for (size_t i = 0; i < ARRAY_LEN(socket_families); i++)
		put_amounts(out, cumulative, frame->plan, &socket_families[i]);
}
