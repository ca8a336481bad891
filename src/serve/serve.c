#include "serve/serve.h"

#include <sys/param.h>

#include "pipeline/monitor.h"
#include "serve/http.h"
#include "serve/prometheus.h"
#include "serve/publisher.h"
#include "util/clock.h"
#include "util/message.h"

#define FIRST_INTERVAL (200 * NS_PER_MS)
#define DEFAULT_EVENTS                                                                    \
	"{cycles,instructions},{branches,branch-misses},{cache-references,cache-misses}," \
	"page-faults,context-switches,cpu-migrations"

struct exporter {
	struct sink sink;
	struct publisher publisher;
	struct cumulative cumulative;
	bool server_ended;
};

static uint64_t prepare(struct sink *sink, struct pollfd *fds)
{
	fds[0] = publisher_poll(&CONTAINER_OF(sink, struct exporter, sink)->publisher);
	return NEVER;
}

static enum loop_step on_wake(struct sink *sink, const struct pollfd *fds, struct signals signals)
{
	struct exporter *exporter = CONTAINER_OF(sink, struct exporter, sink);

	exporter->server_ended = !signals.ending && fds[0].revents & POLLERR;
	if (exporter->server_ended)
		return LOOP_STOP;
	if (fds[0].revents)
		publisher_send(&exporter->publisher);
	return LOOP_CONTINUE;
}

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

static bool on_frame(struct sink *sink, const struct pipeline *pipeline)
{
	struct exporter *exporter = CONTAINER_OF(sink, struct exporter, sink);

	cumulative_add(&exporter->cumulative, pipeline->frame);
	/* Nothing is lost with a page that is skipped, since the next one has its counts. */
	if (!exporter->publisher.page)
		publish(&exporter->publisher, &exporter->cumulative, pipeline->frame);
	return true;
}

static int serve(struct monitor *monitor, struct exporter *exporter)
{
	const struct options *options = monitor->options;
	const char *notice = monitor->findings.diagnosis.headline;
	struct error error;

	exporter->cumulative = (struct cumulative){ .most_named = monitor->config->max_exported,
						    .one_user = options->view.one_user,
						    .user = options->view.user };
	monitor->wants.cgroups = !options->no_cgroups && !options->view.one_user &&
				 targets_are_all(&options->targets);
	int status = monitor_start(monitor, &error);

	if (status)
		return report(&error, status);
	monitor_drop_first_interval(monitor);
	fprintf(stderr, "ptop: serving http://%s/metrics\n", exporter->publisher.address);
	if (*notice)
		fprintf(stderr, "ptop: %s\n", notice);
	monitor->source.due = MIN(monitor->source.due, now_ns() + FIRST_INTERVAL);
	pipeline_add_sink(&monitor->pipeline, &exporter->sink);
	pipeline_run(&monitor->pipeline);
	cumulative_done(&exporter->cumulative);
	error_set(&error, "the process that serves HTTP has ended (start ptop again)");
	return exporter->server_ended ? report(&error, EXIT_FAILURE) : EXIT_SUCCESS;
}

int serve_run(struct options *options)
{
	static const struct sink_ops ops = { .prepare = prepare,
					     .on_wake = on_wake,
					     .on_frame = on_frame };
	struct exporter exporter = { .sink.ops = &ops };
	struct monitor monitor;
	struct error error;

	if (!http_is_built) {
		error_set(&error, HTTP_MISSING);
		return report(&error, EXIT_FAILURE);
	}
	options->default_events = !options->events && !options->screen;
	if (options->default_events)
		options->events = xstrdup(DEFAULT_EVENTS);
	/* This comes first, so that the HTTP process inherits no counter. */
	int status = publisher_start(&exporter.publisher,
				     options->listen ? options->listen : "127.0.0.1:" DEFAULT_PORT,
				     &error);

	if (status) {
		report(&error, status);
	} else {
		status = monitor_init(&monitor, options, &error);
		status = status ? report(&error, status) : serve(&monitor, &exporter);
		status = monitor_finish(&monitor, status);
	}
	publisher_stop(&exporter.publisher);
	return status;
}
