#include "stat/report.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <locale.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "counter/kernel.h"
#include "counter/probe.h"
#include "counter/refusal.h"
#include "output/json.h"
#include "process/signals.h"
#include "stat/lines.h"
#include "util/clock.h"
#include "util/file.h"
#include "util/message.h"
#include "util/text.h"
#include "util/utf8.h"

#define INTERVALS_PER_HEADING 25
#define CLEAR_SCREEN "\033[H\033[2J"

static bool any_row_has(const struct tally *tally, size_t counter, enum ptop_status status)
{
	for (const struct tally_row *row = tally->rows; row; row = row->hh.next)
		if (row->cells[INPUT_COUNT + counter].sum.status == status)
			return true;
	return false;
}

static bool ran_where_unsupported(const struct tally *tally, size_t counter)
{
	for (const struct tally_row *row = tally->rows; row; row = row->hh.next)
		if (row->cells[INPUT_COUNT + counter].sum.unsupported_ns)
			return true;
	return false;
}

/* Pinned, a group goes ahead of all but other pinned groups, such as the NMI watchdog's. */
static bool group_runs(const struct inherit_setup *setup, size_t counter, bool pinned)
{
	const struct plan_group *group =
		&setup->set.plan->groups.items[setup->set.plan->counters.items[counter].group];
	struct member *trial = xcalloc(group->count, sizeof(*trial));

	for (size_t i = 0; i < group->count; i++) {
		trial[i] = setup->set.members[group->first + i];
		trial[i].event.attr.pinned |= pinned;
	}
	bool runs = probe_runs_everywhere(trial, group->count, &setup->cores);

	free(trial);
	return runs;
}

static const char *starvation_cause(const struct inherit_setup *setup, size_t counter)
{
	long watchdog;

	if (group_runs(setup, counter, false))
		return "the run ended before their turn came (count fewer events, or for longer), "
		       "or another program held the counters";
	if (group_runs(setup, counter, true))
		return "another program, such as perf, holds the counters (try again when it has "
		       "ended)";
	if (file_read_long(&watchdog, "%s/proc/sys/kernel/nmi_watchdog", kernel_root()) && watchdog)
		return "the NMI watchdog holds one (use smaller groups, or as root: sysctl "
		       "kernel.nmi_watchdog=0)";
	return "too few are free for their group (use smaller groups)";
}

static void print_note(FILE *out, const struct error *note)
{
	fputs("ptop: ", out);
	display_print(out, note->text);
	fputc('\n', out);
}

/* Says under the table why counts are missing, where the user can do something about it. */
static void explain_gaps(const struct tally *tally, FILE *out)
{
	const struct inherit_setup *setup = tally->setup;
	size_t count = setup->set.plan->counters.len, starved = count;
	bool unreliable = false;

	for (size_t i = 0; i < count; i++) {
		const char *name = setup->set.plan->counters.items[i].name;
		struct error note;

		if (starved == count && setup->set.members[i].event.class == EVENT_CORE &&
		    any_row_has(tally, i, PTOP_NOT_COUNTED))
			starved = i;
		unreliable |= any_row_has(tally, i, PTOP_UNRELIABLE);
		if (setup->set.members[i].status == PTOP_DENIED &&
		    any_row_has(tally, i, PTOP_DENIED))
			refusal_explain(&note, name, &setup->set.members[i], setup->set.scope);
		else if (setup->cores.count > 1 && ran_where_unsupported(tally, i))
			error_set(&note,
				  "one core type has no event %s, so the time on that type "
				  "is missing (use taskset to stay on the other)",
				  name);
		else
			continue;
		print_note(out, &note);
	}
	if (tally->lost_counters)
		fputs("ptop: most of the CPU time was not counted; the kernel stops counting a task "
		      "that runs a set-user-id program (run it as its owner, or count with -a)\n",
		      out);
	if (unreliable)
		fputs("ptop: some counters open, but do not count known work (see `ptop doctor`)\n",
		      out);
	if (starved < count)
		fprintf(out, "ptop: some events never got a counter, because %s\n",
			starvation_cause(setup, starved));
}

/* With --metric-only, no line says "not supported". */
static void explain_empty_columns(const struct inherit_setup *setup, FILE *out)
{
	for (size_t i = 0; i < setup->set.plan->counters.len; i++) {
		const struct member *member = &setup->set.members[i];
		struct error note;

		if (member->status != PTOP_NOT_SUPPORTED || member->event.class == EVENT_TOOL)
			continue;
		refusal_explain(&note, setup->set.plan->counters.items[i].name, member,
				setup->set.scope);
		print_note(out, &note);
		return;
	}
}

static void print_readings(const struct tally *tally, size_t counter, const char *name, FILE *out)
{
	struct count sum = { 0 };

	for (const struct tally_row *row = tally->rows; row; row = row->hh.next)
		count_add(&sum, &figures_counter(&row->figures, counter)->count);
	display_print(out, name);
	fprintf(out, ": %" PRIu64 " %" PRIu64 " %" PRIu64 "\n", sum.raw, sum.total_ns,
		sum.counted_ns);
}

static void print_encoding(const struct perf_event_attr *attr, FILE *out)
{
	fprintf(out,
		"  type %" PRIu32 ", config %#" PRIx64 ", config1 %#" PRIx64 ", config2 %#" PRIx64
		"%s%s%s%s\n",
		attr->type, (uint64_t)attr->config, (uint64_t)attr->config1,
		(uint64_t)attr->config2, attr->exclude_user ? ", exclude_user" : "",
		attr->exclude_kernel ? ", exclude_kernel" : "",
		attr->exclude_host ? ", exclude_host" : "",
		attr->exclude_guest ? ", exclude_guest" : "");
}

/* For -v: each event's raw count with its enabled and running times, or why it did not open. */
static void print_details(const struct stat_report *report, const struct tally *tally)
{
	const struct inherit_setup *setup = tally->setup;

	for (size_t i = 0; report->options->verbose && i < setup->set.plan->counters.len; i++) {
		const struct member *member = &setup->set.members[i];
		char name[LINE_NAME_SIZE];
		struct error note;

		lines_name_counter(setup, i, name);
		if (member->status == PTOP_EXACT || member->event.class == EVENT_TOOL) {
			print_readings(tally, i, name, stderr);
		} else {
			refusal_explain(&note, name, member, setup->set.scope);
			print_note(stderr, &note);
		}
		if (report->options->verbose > 1 && member->event.encoded == PTOP_EXACT)
			print_encoding(&member->event.attr, stderr);
	}
}

static bool open_file(struct stat_report *report, struct error *error)
{
	const struct stat_options *options = report->options;
	time_t now = time(NULL);
	char date[32];

	report->name = options->output;
	report->layout.out = fopen(options->output, options->append ? "ae" : "we");
	if (!report->layout.out)
		return fail(error, "cannot write to %s: %s", options->output, strerror(errno));
	if (!options->quiet)
		fprintf(report->layout.out, "# started on %s\n", ctime_r(&now, date));
	return true;
}

/* A stream of its own is buffered, so the command's output cannot land in mid-line. */
static bool open_descriptor(struct stat_report *report, struct error *error)
{
	int fd = report->options->log_fd ? report->options->log_fd : STDERR_FILENO;
	int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);

	report->name = report->options->log_fd ? "the descriptor of --log-fd" : "standard error";
	signals_note_output(copy);
	report->layout.out = copy < 0 ? NULL : fdopen(copy, report->options->append ? "a" : "w");
	if (report->layout.out)
		return true;
	if (copy >= 0)
		close(copy);
	return fail(error, "descriptor %d is not open for writing (open it, as with %d>FILE)", fd,
		    fd);
}

bool stat_report_open(struct stat_report *report, const struct stat_options *options,
		      const struct plan *plan, struct error *error)
{
	*report = (struct stat_report){
		.options = options,
		.layout = { .form = options->form,
			    .separator = options->separator,
			    .group_digits = !options->no_big_num,
			    .split = options->request.split,
			    .of_ports = options->iostat,
			    .unit_width = 4,
			    .has_spread = options->repeats > 1 },
	};
	if (options->repeats > 1)
		report->started = machine_times_now();
	vec_each(counter, &plan->counters)
		report->layout.unit_width = MAX(report->layout.unit_width,
						display_width(lines_unit_of(&counter->event)));
	if (options->output && strcmp(options->output, "-") != 0)
		return open_file(report, error);
	return open_descriptor(report, error);
}

int stat_report_close(struct stat_report *report, int status)
{
	status = finish_output(report->layout.out, report->name, status);
	fclose(report->layout.out);
	return status;
}

/* The table is for people, so as in perf its numbers follow their locale while it is printed. */
static void use_locale(const struct stat_report *report, bool users)
{
	if (report->layout.form == FORM_TABLE)
		setlocale(LC_NUMERIC, users ? "" : "C");
}

static bool flush(const struct stat_report *report)
{
	use_locale(report, false);
	return !fflush(report->layout.out) && !ferror(report->layout.out);
}

bool stat_report_interval(struct stat_report *report, struct tally *tally, uint64_t time_ns)
{
	struct perf_layout layout = report->layout;
	char stamp[NUMBER_TEXT_SIZE];

	if (report->options->quiet)
		return true;
	format_seconds(stamp, time_ns, 9);
	layout.stamp = stamp;
	tally_finish(tally);
	use_locale(report, true);
	print_details(report, tally);
	bool clears = report->options->interval_clear && layout.form == FORM_TABLE;
	bool with_heading = layout.form == FORM_TABLE
				    ? clears || report->intervals % INTERVALS_PER_HEADING == 0
				    : !report->intervals;

	report->intervals++;
	if (clears && isatty(fileno(layout.out)))
		fputs(CLEAR_SCREEN, layout.out);
	lines_print(tally, report->options, &layout, with_heading);
	return flush(report);
}

static char *describe_target(const struct stat_options *options)
{
	const struct inherit_request *request = &options->request;

	if (request->all_cpus)
		return xstrdup("'system wide'");
	if (request->cpu_list)
		return xasprintf("'CPU(s) %s'", request->cpu_list);
	if (options->id_list)
		return xasprintf("%s id '%s'", request->ids_are_threads ? "thread" : "process",
				 options->id_list);
	VEC(char) text = { 0 };

	for (char **word = request->command; *word; word++) {
		*vec_push(&text) = word == request->command ? '\'' : ' ';
		memcpy(vec_extend(&text, strlen(*word)), *word, strlen(*word));
	}
	*vec_extend(&text, 2) = '\'';
	return text.items;
}

static void print_table(const struct stat_report *report, const struct tally *tally,
			const struct command_usage *usage)
{
	char *target = describe_target(report->options);
	struct perf_footer footer = {
		.runs = tally->elapsed.runs,
		.elapsed = (double)tally->elapsed.mean / (double)NS_PER_S,
		.elapsed_error = spread_error(&tally->elapsed) / (double)NS_PER_S,
		.has_usage = usage,
		.user = usage ? ns_to_seconds(usage->user_ns) : 0,
		.system = usage ? ns_to_seconds(usage->system_ns) : 0,
		.run_times = report->options->run_table ? tally->run_times.items : NULL,
		.follows_title = report->options->null_run,
	};

	perf_table_title(&report->layout, target, footer.runs);
	if (report->options->topdown_as_tree && tally->selection->topdown && tally->rows)
		stat_topdown_print(tally->selection->topdown, tally->setup->set.plan,
				   &tally->rows->figures, report->layout.out);
	else
		lines_print(tally, report->options, &report->layout, true);
	perf_table_footer(&report->layout, &footer);
	if (report->options->metric_only)
		explain_empty_columns(tally->setup, report->layout.out);
	explain_gaps(tally, report->layout.out);
	free(target);
}

static bool is_same_file(int a, int b)
{
	struct stat first, second;

	return !fstat(a, &first) && !fstat(b, &second) && first.st_dev == second.st_dev &&
	       first.st_ino == second.st_ino;
}

/* Warnings go under the table. They never share a stream with CSV or JSON. */
static void warn_of_conditions(struct stat_report *report, const struct tally *tally)
{
	const struct plan *plan = tally->setup->set.plan;
	bool in_table = report->layout.form == FORM_TABLE;
	warnings found = { 0 };

	if (!in_table && is_same_file(fileno(report->layout.out), STDERR_FILENO))
		return;
	for (const struct tally_row *row = tally->rows; row; row = row->hh.next)
		for (size_t i = 0; i < plan->counters.len; i++)
			conditions_add_count(&report->conditions, plan->counters.items[i].name,
					     &row->cells[INPUT_COUNT + i].sum);
	conditions_warn(&report->conditions, 1, report->started, machine_times_now(), &found);
	warnings_print(in_table ? report->layout.out : stderr, &found);
	vec_free(&found);
}

bool stat_report_totals(struct stat_report *report, struct tally *tally,
			const struct command_usage *usage)
{
	struct perf_layout layout = report->layout;

	if (report->options->quiet)
		return true;
	tally_finish(tally);
	print_details(report, tally);
	use_locale(report, true);
	if (layout.form == FORM_CSV && report->options->summary && !report->options->no_csv_summary)
		layout.stamp = "summary";
	if (layout.form == FORM_TABLE)
		print_table(report, tally, usage);
	else
		lines_print(tally, report->options, &layout, !report->intervals);
	if (report->options->repeats > 1)
		warn_of_conditions(report, tally);
	return flush(report);
}
