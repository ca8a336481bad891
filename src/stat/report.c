#include "stat/report.h"

#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <unistd.h>

#include "output/json.h"
#include "process/signals.h"
#include "util/clock.h"
#include "util/message.h"

#define INTERVALS_PER_HEADING 25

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
			    .has_spread = options->repeats > 1 },
	};
	results_fit_layout(plan, &report->layout);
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
	results_print(tally, &layout);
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
	results_print(tally, &report->layout);
	perf_table_footer(&report->layout, &footer);
	results_explain_gaps(tally, report->layout.out);
	free(target);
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
		results_print(tally, &layout);
	return flush(report);
}
