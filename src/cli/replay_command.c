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
	"  --info             describe the recording, its machine and its events\n"
	"  --config FILE, --screen NAME, -o COLUMN   other metrics over the recorded events\n"
	"  --view, --totals, -H, -u, --idle, -n      as in `ptop --help`\n"
	"  -b, --format table|csv|json, --output FILE   print the frames\n"
	"\n"
	"Keys: Space plays and pauses, b and f step, s and S change the speed, g goes to a time.\n";

static int run(struct options *options)
{
	int keyboard = options->batch || options->info ? -1 : open_keyboard();
	struct replay replay;
	int status = replay_open(&replay, options, keyboard >= 0);

	if (!status)
		status = options->info  ? replay_print_info(&replay)
			 : keyboard < 0 ? replay_print(&replay)
					: replay_on_screen(&replay, keyboard);
	replay_close(&replay);
	return status;
}

int run_replay(int argc, char **argv)
{
	return options_run(COMMAND_REPLAY, usage, run, argc, argv);
}
