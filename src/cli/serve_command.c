/* ptop serve [OPTION...] */
#include "cli/cli.h"
#include "serve/publisher.h"
#include "serve/serve.h"

static const char usage[] =
	"Usage: ptop serve [OPTION...]\n"
	"\n"
	"Export counts for CPUs, cgroups and commands to Prometheus, at /metrics.\n"
	"\n"
	"  --listen ADDRESS:PORT   where (default 127.0.0.1:" DEFAULT_PORT ")\n"
	"  -d SECONDS         how often the counters are read; a scrape never reads them\n"
	"  -e EVENTS, --screen NAME   what to count (default: the events of IPC and the two miss\n"
	"                     ratios, page faults, context switches and migrations)\n"
	"  -p PID[,PID...], -u USER   only these commands, and no cgroups\n"
	"  --no-cgroups       leave cgroups out\n"
	"  --engine auto|task|switch, --config FILE   as in `ptop --help`\n";

int run_serve(int argc, char **argv)
{
	return options_run(COMMAND_SERVE, usage, serve_run, argc, argv);
}
