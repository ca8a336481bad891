/* ptop stat */
#include "cli/cli.h"
#include "stat/run.h"

static bool print_totals(struct stat_report *output, struct tally *tally,
			 const struct run_outcome *outcome)
{
	const struct stat_options *options = output->options;
	bool wanted = tally->elapsed.runs && (!options->interval_ns || options->summary);
	bool written = !wanted || stat_report_totals(output, tally,
						     outcome->has_usage ? &outcome->usage : NULL);

	tally_clear(tally);
	return written;
}

static int run_all(struct stat_report *output, struct setup *setup)
{
	uint64_t repeats = output->options->repeats;
	struct tally tally = { .setup = setup };
	struct run_outcome outcome;

	/* Runs without end have no mean to wait for, so each is printed. */
	do
		outcome = stat_run(output, &tally);
	while (outcome.counted && !outcome.last &&
	       (repeats ? tally.elapsed.runs < repeats : print_totals(output, &tally, &outcome)));
	print_totals(output, &tally, &outcome);
	return outcome.status;
}

static int count_selection(const struct stat_options *options, const struct selection *selection)
{
	struct setup setup;
	struct stat_report output;
	struct error error;
	int status;

	/* The output comes first: else a descriptor of ptop's own could pass for --log-fd's. */
	if (!stat_report_open(&output, options, selection->plan, &error))
		return report(&error, EXIT_FAILURE);
	if (setup_init(&setup, &options->request, selection, &error))
		status = run_all(&output, &setup);
	else
		status = report(&error, EXIT_FAILURE);
	setup_done(&setup);
	return stat_report_close(&output, status);
}

int run_stat(int argc, char **argv)
{
	struct stat_options options;
	struct selection selection = { 0 };
	struct error error;
	bool valid = stat_options_parse(&options, argc, argv, &error);
	int status;

	if (valid && options.help) {
		fputs(stat_usage, stdout);
		status = finish_output(stdout, "standard output", EXIT_SUCCESS);
	} else if (valid && selection_init(&selection, &options.request, &error)) {
		status = count_selection(&options, &selection);
	} else {
		status = report(&error, EXIT_USAGE);
	}
	selection_done(&selection);
	stat_options_done(&options);
	return status;
}
