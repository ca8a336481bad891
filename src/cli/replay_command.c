/* ptop replay FILE [OPTION...] */
#include "cli/cli.h"
#include "tui/screens.h"

static const char usage[] =
	"Usage: ptop replay FILE [OPTION...]\n"
	"\n"
	"Show what `ptop record` kept. It needs no PMU and no privileges. - is standard input:\n"
	"`ssh -n HOST ptop record - | ptop replay -` is a live monitor of another machine.\n"
	"\n"
	"  --from TIME        start there: 14:05:30, \"2026-03-01 14:05\", +10m, or -30s from the end\n"
	"  --to TIME          stop there\n"
	"  --speed X          play X times as fast\n"
	"  -p PID[,PID...]    only these processes\n"
	"  --peaks            list the moments that stand out, what ran in each, and the alerts;\n"
	"                     -o chooses the metric, and -n how many\n"
	"  --save FILE        write the chosen span and processes as a recording; --force replaces FILE\n"
	"  --no-cmdlines      leave every command line out of it\n"
	"  --info             describe the recording, its machine and its events\n"
	"  --config FILE, --screen NAME, -o COLUMN   other metrics over the recorded events\n"
	"  --view, --totals, -H, -u, --idle, -n      as in `ptop --help`\n"
	"  -b, --format table|csv|json, --output FILE   print the frames\n"
	"\n"
	"Keys: Space plays and pauses, b and f step, s and S change the speed, g goes to a time.\n"
	"j goes to the next peak, ! to the next alert, and G to where a name next ran. + and - zoom.\n";

static int run(struct options *options)
{
	bool prints = options->batch || options->info || options->peaks || options->save;
	int keyboard = prints ? -1 : open_keyboard();
	struct replay replay;
	int status = replay_open(&replay, options, keyboard >= 0);

	if (!status)
		status = options->info    ? replay_print_info(&replay)
			 : options->peaks ? replay_print_peaks(&replay)
			 : options->save  ? replay_save(&replay)
			 : keyboard < 0   ? replay_print(&replay)
					  : replay_on_screen(&replay, keyboard);
	replay_close(&replay);
	return status;
}

int run_replay(int argc, char **argv)
{
	return options_run(COMMAND_REPLAY, usage, run, argc, argv);
}
