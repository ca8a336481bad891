#include "stat/report.h"

#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <math.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "counter/kernel.h"
#include "counter/probe.h"
#include "counter/refusal.h"
#include "output/json.h"
#include "process/signals.h"
#include "stat/derived.h"
#include "util/clock.h"
#include "util/file.h"
#include "util/message.h"
#include "util/text.h"
#include "util/utf8.h"

#define INTERVALS_PER_HEADING 25
#define NAME_SIZE (EVENT_NAME_SIZE + 8)
#define USUAL_DECIMALS 2

static const char *unit_of(const struct event *event)
{
	return event_is_clock(event) ? "msec" : event->unit;
}

/* As it was typed, with perf's "u" where permission left only user mode. */
static void name_counter(const struct inherit_setup *setup, size_t counter, char name[NAME_SIZE])
{
	text_copy(name, EVENT_NAME_SIZE, setup->set.plan->counters.items[counter].name);
	char *repeat = strrchr(name, '#');

	if (repeat && is_digit(repeat[1]))
		*repeat = '\0';
	if (inherit_setup_narrowed(setup, counter))
		text_append(name, NAME_SIZE, "%s", strpbrk(name, ":/") ? "u" : ":u");
}

static void add_metrics(const struct tally *tally, const struct tally_row *row, size_t counter,
			perf_figures *figures)
{
	const struct inherit_setup *setup = tally->setup;

	vec_each(shown, &tally->selection->metrics) {
		const struct plan_metric *metric = &setup->set.plan->metrics.items[shown->metric];
		struct value value = row->figures.metrics[shown->metric].value;
		/* Only its line's percentage can mark a metric as partial. */
		bool unmarked =
			value.status == PTOP_PARTIAL &&
			figures_counter(&row->figures, counter)->count.status != PTOP_PARTIAL;

		if (shown->counter == counter)
			*vec_push(figures) = (struct perf_figure){
				value_known(value) && !unmarked, value.number, STYLE_METRIC,
				MAX(metric->decimals, USUAL_DECIMALS), metric->name
			};
	}
}

static bool is_left_out(const struct tally *tally, const struct tally_row *row, size_t counter)
{
	const struct inherit_setup *setup = tally->setup;
	const struct member *member = &setup->set.members[counter];
	const struct tally_cell *cell = &row->cells[INPUT_COUNT + counter];

	/* Most of a machine's threads do nothing. */
	if (setup->request->split == SPLIT_THREAD)
		return setup->request->all_cpus && !cell->sum.value &&
		       cell->sum.status <= PTOP_EXACT;
	if (setup->request->split != SPLIT_CPU)
		return false;
	if (member->event.class == EVENT_TOOL)
		return member->event.attr.config == TOOL_DURATION_TIME && row != tally->rows &&
		       !tally->selection->metrics.len;
	/* A package's event is read through one of its CPUs, and a core type's on its own. */
	return member->status == PTOP_EXACT && !cell->targets;
}

static void print_counter(const struct tally *tally, const struct tally_row *row, size_t counter,
			  const struct perf_layout *layout)
{
	const struct inherit_setup *setup = tally->setup;
	const struct event *event = &setup->set.plan->counters.items[counter].event;
	const struct tally_cell *cell = &row->cells[INPUT_COUNT + counter];
	double scale = event_is_clock(event) ? 1e-6 : event->scale;
	char name[NAME_SIZE];

	if (is_left_out(tally, row, counter))
		return;
	name_counter(setup, counter, name);
	struct perf_line line = {
		.label = row->name.label,
		.cpus = MAX(cell->targets, 1),
		.event = name,
		.unit = unit_of(event),
		.cgroup = cgroup_of_counter(setup->counted, counter),
		.count = figures_counter(&row->figures, counter)->count,
		.amount = cell->spread.mean * (long double)scale,
		.fractional = floor(scale) != scale,
		.spread_percent = spread_percent(&cell->spread),
	};

	add_metrics(tally, row, counter, &line.figures);
	if (!line.figures.len && perf_line_has_number(&line))
		derive_figures(setup, row, counter, &line.figures);
	perf_print_line(layout, &line);
	vec_free(&line.figures);
}

struct ranked_row {
	const struct tally_row *row;
	uint64_t rank;
};

static int highest_first(const void *a, const void *b)
{
	const struct ranked_row *first = a, *second = b;

	return first->rank != second->rank ? ORDER(second->rank, first->rank)
					   : ORDER(first->row->name.key, second->row->name.key);
}

/* CPUs keep their order, and threads are listed busiest first. */
static void print_across_rows(const struct tally *tally, size_t counter,
			      const struct perf_layout *layout)
{
	VEC(struct ranked_row) rows = { 0 };

	for (const struct tally_row *row = tally->rows; row; row = row->hh.next) {
		uint64_t count = figures_counter(&row->figures, counter)->count.value;

		*vec_push(&rows) =
			(struct ranked_row){ row, layout->split == SPLIT_THREAD ? count : 0 };
	}
	vec_sort(&rows, highest_first);
	vec_each(ranked, &rows)
		print_counter(tally, ranked->row, counter, layout);
	vec_free(&rows);
}

/* The tally must be finished. */
static void print_lines(const struct tally *tally, const struct perf_layout *layout)
{
	size_t count = tally->setup->set.plan->counters.len;

	if (layout->split == SPLIT_CPU || layout->split == SPLIT_THREAD) {
		for (size_t i = 0; i < count; i++)
			print_across_rows(tally, i, layout);
		return;
	}
	for (const struct tally_row *row = tally->rows; row; row = row->hh.next)
		for (size_t i = 0; i < count; i++)
			print_counter(tally, row, i, layout);
}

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

static bool open_file(struct stat_report *report, struct error *error)
{
	const struct stat_options *options = report->options;
	time_t now = time(NULL);
	char date[32];

	report->name = options->output;
	report->layout.out = fopen(options->output, options->append ? "ae" : "we");
	if (!report->layout.out)
		return fail(error, "cannot write to %s: %s", options->output, strerror(errno));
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
			    .unit_width = 4,
			    .has_spread = options->repeats > 1 },
	};
	if (options->repeats > 1)
		report->started = machine_times_now();
	vec_each(counter, &plan->counters)
		report->layout.unit_width =
			MAX(report->layout.unit_width, display_width(unit_of(&counter->event)));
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

	format_seconds(stamp, time_ns, 9);
	layout.stamp = stamp;
	tally_finish(tally);
	use_locale(report, true);
	if (layout.form == FORM_TABLE && report->intervals++ % INTERVALS_PER_HEADING == 0)
		perf_table_heading(&layout);
	print_lines(tally, &layout);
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
	};

	perf_table_title(&report->layout, target, footer.runs);
	print_lines(tally, &report->layout);
	perf_table_footer(&report->layout, &footer);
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

	tally_finish(tally);
	use_locale(report, true);
	if (layout.form == FORM_CSV && report->options->summary)
		layout.stamp = "summary";
	if (layout.form == FORM_TABLE)
		print_table(report, tally, usage);
	else
		print_lines(tally, &layout);
	if (report->options->repeats > 1)
		warn_of_conditions(report, tally);
	return flush(report);
}
