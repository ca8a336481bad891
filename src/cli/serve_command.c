/* ptop serve [OPTION...] */
#include <sys/param.h>

#include "cli/cli.h"
#include "pipeline/monitor.h"
#include "serve/http.h"
#include "serve/prometheus.h"
#include "serve/publisher.h"
#include "util/clock.h"

#define FIRST_INTERVAL (200 * NS_PER_MS)
#define DEFAULT_EVENTS                                                                    \
	"{cycles,instructions},{branches,branch-misses},{cache-references,cache-misses}," \
	"page-faults,context-switches,cpu-migrations"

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

static void publish(struct publisher *publisher, const struct cumulative *cumulative,
		    const struct frame *frame)
{
	char *page = NULL;
	size_t length = 0;
	FILE *out = open_memstream(&page, &length);

	if (!out)
		return;
	print_prometheus(out, cumulative, frame);
	bool whole = !ferror(out);

	if (!fclose(out) && whole)
		publisher_give(publisher, page, length);
	else
		free(page);
}

/* Gives false if the serving process has ended. */
static bool count(struct monitor *monitor, struct publisher *publisher,
		  struct cumulative *cumulative)
{
	monitor->due = MIN(monitor->due, now_ns() + FIRST_INTERVAL);
	while (!monitor_is_over(monitor)) {
		struct pollfd pipe = publisher_poll(publisher);

		if (monitor_wait(monitor, &pipe, 1, monitor->due).ending)
			break;
		if (pipe.revents & POLLERR)
			return false;
		if (pipe.revents)
			publisher_send(publisher);
		if (now_ns() < monitor->due)
			continue;
		const struct frame *frame = monitor_frame(monitor);

		cumulative_add(cumulative, frame);
		/* Nothing is lost with a page that is skipped, since the next has its counts. */
		if (!publisher->page)
			publish(publisher, cumulative, frame);
	}
	return true;
}

static int serve(struct monitor *monitor, struct publisher *publisher)
{
	const struct options *options = monitor->options;
	struct cumulative cumulative = { monitor->config->max_exported, options->view.one_user,
					 options->view.user };
	const char *notice = monitor->findings.diagnosis.headline;
	struct error error;

	monitor->wants.cgroups = !options->no_cgroups && !options->view.one_user &&
				 targets_are_all(&options->targets);
	int status = monitor_start(monitor, &error);

	if (status)
		return report(&error, status);
	monitor_settle(monitor);
	fprintf(stderr, "ptop: serving http://%s/metrics\n", publisher->address);
	if (*notice)
		fprintf(stderr, "ptop: %s\n", notice);
	bool sound = count(monitor, publisher, &cumulative);

	cumulative_done(&cumulative);
	error_set(&error, "the process that serves HTTP has ended (start ptop again)");
	return sound ? EXIT_SUCCESS : report(&error, EXIT_FAILURE);
}

static int run(struct options *options)
{
	struct publisher publisher;
	struct monitor monitor;
	struct error error;

	if (!http_is_built) {
		error_set(&error, HTTP_MISSING);
		return report(&error, EXIT_FAILURE);
	}
	if (!options->events && !options->screen)
		options->events = xstrdup(DEFAULT_EVENTS);
	/* First, so that its process inherits no counter. */
	int status = publisher_start(
		&publisher, options->listen ? options->listen : "127.0.0.1:" DEFAULT_PORT, &error);

	if (status) {
		report(&error, status);
	} else {
		status = monitor_init(&monitor, options, &error);
		status = status ? report(&error, status) : serve(&monitor, &publisher);
		status = monitor_finish(&monitor, status);
	}
	publisher_stop(&publisher);
	return status;
}

int run_serve(int argc, char **argv)
{
	return options_run(COMMAND_SERVE, usage, run, argc, argv);
}
