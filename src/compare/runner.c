#include "compare/runner.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/param.h>
#include <unistd.h>

#include "process/launcher.h"
#include "process/signals.h"
#include "util/clock.h"
#include "util/message.h"
#include "util/utf8.h"

#define PROGRESS_PERIOD (200 * NS_PER_MS)
#define SHOWN_OUTPUT 16384
#define START_OF_EMPTY_LINE "\r\033[K"

bool runner_init(struct runner *runner, struct compare_result *result, struct error *error)
{
	const struct compare_options *options = result->options;
	const char *terminal = getenv("TERM");

	*runner = (struct runner){
		.result = result,
		.output = capture_open_store(),
		.random = { 0x330e, (unsigned short)options->seed,
			    (unsigned short)(options->seed >> 16) },
		.shows_progress =
			isatty(STDERR_FILENO) && terminal && strcmp(terminal, "dumb") != 0,
	};
	if (runner->output < 0 || fcntl(runner->output, F_SETFL, O_APPEND))
		return fail(error, "cannot keep the commands' output: %s", strerror(errno));
	if (options->prepare &&
	    !words_split(&runner->prepare, options->prepare, options->shell, error))
		return false;
	return child_use_launcher(runner->output, error);
}

void runner_done(struct runner *runner)
{
	launcher_stop();
	if (runner->output >= 0)
		close(runner->output);
	words_done(&runner->prepare);
}

void runner_show_progress(struct runner *runner, const char *stage, size_t done, size_t total,
			  uint64_t round_ns)
{
	if (!runner->shows_progress || now_ns() < runner->progress_due)
		return;
	unsigned long seconds = (excess(total, done) * round_ns + NS_PER_S - 1) / NS_PER_S;

	runner->progress_due = now_ns() + PROGRESS_PERIOD;
	if (total && round_ns)
		fprintf(stderr, START_OF_EMPTY_LINE "%s: round %zu of %zu, %lu:%02lu left", stage,
			done + 1, total, seconds / 60, seconds % 60);
	else
		fprintf(stderr, START_OF_EMPTY_LINE "%s: round %zu", stage, done + 1);
}

void runner_hide_progress(struct runner *runner)
{
	if (runner->progress_due)
		fputs(START_OF_EMPTY_LINE, stderr);
	runner->progress_due = 0;
}

static void print_output(int output)
{
	char *text = xcalloc(SHOWN_OUTPUT + 1, 1);
	off_t start = MAX(lseek(output, 0, SEEK_END) - SHOWN_OUTPUT, 0);
	ssize_t length = pread(output, text, SHOWN_OUTPUT, start);

	fputs(length <= 0 ? ", and printed nothing\n"
	      : start     ? ". Its output ends:\n"
			  : ". Its output:\n",
	      stderr);
	for (ssize_t i = 0; i < length; i++)
		if (!text[i] || text[i] == '\t')
			text[i] = ' ';
	for (char *rest = text; rest && *rest;) {
		display_print(stderr, strsep(&rest, "\n"));
		fputc('\n', stderr);
	}
	free(text);
}

enum turn_end runner_judge(struct runner *runner, const char *command, int status)
{
	int signal = signals_ending_seen();

	if (signal) {
		runner->status = STATUS_SIGNALLED + signal;
		runner->result->interrupted = true;
		return TURN_INTERRUPTED;
	}
	if (!status)
		return TURN_DONE;
	runner_hide_progress(runner);
	fputs("ptop: \"", stderr);
	display_print(stderr, command);
	fprintf(stderr, "\" failed with status %d", status);
	print_output(runner->output);
	runner->status = EXIT_FAILURE;
	return TURN_FAILED;
}

enum turn_end runner_fail(struct runner *runner, const struct error *error, int status)
{
	runner_hide_progress(runner);
	runner->status = report(error, status);
	return TURN_FAILED;
}

static enum turn_end forget_output(struct runner *runner)
{
	struct error error;

	if (!lseek(runner->output, 0, SEEK_END) || !ftruncate(runner->output, 0))
		return TURN_DONE;
	error_set(&error, "cannot empty the file of the commands' output: %s", strerror(errno));
	return runner_fail(runner, &error, EXIT_FAILURE);
}

static enum turn_end prepare(struct runner *runner)
{
	/* A Ctrl-C that came between two runs has reached no command. */
	enum turn_end end = runner_judge(runner, "", 0);
	struct error error;

	if (end || (end = forget_output(runner)) || !runner->prepare.list.len)
		return end;
	struct child_stop stop = child_run(runner->prepare.list.items, &error);

	if (stop.never_ran)
		return runner_fail(runner, &error, stop.status);
	end = runner_judge(runner, runner->result->options->prepare, stop.status);
	return end ? end : forget_output(runner);
}

enum turn_end runner_round(struct runner *runner, turn_taker *take_turn, void *context)
{
	struct compare_result *result = runner->result;
	struct side *order[MOST_COMMANDS] = { NULL };
	size_t count = result->side_count;
	enum turn_end end = TURN_DONE;

	for (size_t i = 0; i < count; i++) {
		size_t place = (size_t)(erand48(runner->random) * (double)(i + 1));

		order[i] = order[place];
		order[place] = &result->sides[i];
	}
	for (size_t i = 0; !end && i < count; i++)
		if (!(end = prepare(runner)))
			end = take_turn(runner, order[i], context);
	return end;
}
