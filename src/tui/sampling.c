#include "tui/sampling.h"

#include "profile/live.h"
#include "util/text.h"

static void stop_sampler(struct sampling *sampling)
{
	live_profile_stop(sampling->live);
	sampling->live = NULL;
	sampling->monitor->wants.sampling = false;
}

void sampling_stop(struct sampling *sampling)
{
	stop_sampler(sampling);
	profile_free(sampling->news->profile);
	*sampling->news = (struct sampling_result){ sampling->news->counts_cycles };
	sampling->wish.pid = 0;
}

static bool find_event(const struct plan *plan, struct sampler_request *request,
		       struct error *error)
{
	vec_each(counter, &plan->counters) {
		if (!strcmp(counter->name, request->name)) {
			request->event = counter->event;
			return true;
		}
	}
	return event_parse(&request->event, request->name, error);
}

static void start(struct sampling *sampling)
{
	struct monitor *monitor = sampling->monitor;
	const struct sampling_request *wish = &sampling->wish;
	struct sample_source_request request = {
		.sampling = { .callers = wish->callers, .ipc = sampling->news->counts_cycles },
		.pid = wish->pid,
		.tid = wish->tid,
	};

	text_copy(request.sampling.name, sizeof(request.sampling.name), wish->event);
	if (!find_event(monitor->plan, &request.sampling, &sampling->news->end))
		return;
	request.or_clock = request.sampling.event.class == EVENT_CORE;
	sampling->live = live_profile_start(&request, &sampling->news->end);
	monitor->wants.sampling = sampling->live && (request.or_clock || request.sampling.ipc);
}

static bool is_same_wish(const struct sampling_request *a, const struct sampling_request *b)
{
	return a->pid == b->pid && a->tid == b->tid && a->callers == b->callers &&
	       !strcmp(a->event, b->event);
}

static void take_news(struct sampling *sampling)
{
	struct sampling_result *news = sampling->news;
	struct profile *profile = live_profile_take(sampling->live, &news->end);

	if (profile) {
		profile_free(news->profile);
		news->profile = profile;
	}
	if (*news->end.text)
		stop_sampler(sampling);
}

void sampling_follow(struct sampling *sampling, const struct sampling_request *wish, bool paused)
{
	const struct monitor *monitor = sampling->monitor;

	sampling->news->counts_cycles = monitor->findings.diagnosis.healthy;
	if (!is_same_wish(wish, &sampling->wish)) {
		sampling_stop(sampling);
		sampling->wish = *wish;
		if (wish->pid)
			start(sampling);
	}
	if (sampling->live)
		live_profile_set_refresh(sampling->live, monitor->source.due,
					 monitor->wants.interval_ns);
	if (sampling->live && !paused)
		take_news(sampling);
}

int sampling_fd(const struct sampling *sampling)
{
	return sampling->live ? live_profile_fd(sampling->live) : -1;
}
