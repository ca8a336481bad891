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
	profile_free(sampling->result->profile);
	*sampling->result = (struct sampling_result){ sampling->result->counts_cycles };
	sampling->request.pid = 0;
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
	const struct sampling_request *request = &sampling->request;
	struct sample_source_request source = {
		.sampling = { .callers = request->callers, .ipc = sampling->result->counts_cycles },
		.pid = request->pid,
		.tid = request->tid,
	};

	text_copy(source.sampling.name, sizeof(source.sampling.name), request->event);
	if (!find_event(monitor->plan, &source.sampling, &sampling->result->end))
		return;
	source.or_clock = source.sampling.event.class == EVENT_CORE;
	sampling->live = live_profile_start(&source, &sampling->result->end);
	monitor->wants.sampling = sampling->live && (source.or_clock || source.sampling.ipc);
}

static bool is_same_request(const struct sampling_request *a, const struct sampling_request *b)
{
	return a->pid == b->pid && a->tid == b->tid && a->callers == b->callers &&
	       !strcmp(a->event, b->event);
}

static void take_result(struct sampling *sampling)
{
	struct sampling_result *result = sampling->result;
	struct profile *profile = live_profile_take(sampling->live, &result->end);

	if (profile) {
		profile_free(result->profile);
		result->profile = profile;
	}
	if (*result->end.text)
		stop_sampler(sampling);
}

void sampling_update(struct sampling *sampling, const struct sampling_request *request, bool paused)
{
	const struct monitor *monitor = sampling->monitor;

	sampling->result->counts_cycles = monitor->findings.diagnosis.healthy;
	if (!is_same_request(request, &sampling->request)) {
		sampling_stop(sampling);
		sampling->request = *request;
		if (request->pid)
			start(sampling);
	}
	if (sampling->live)
		live_profile_set_refresh(sampling->live, monitor->source.due,
					 monitor->wants.interval_ns);
	if (sampling->live && !paused)
		take_result(sampling);
}

int sampling_fd(const struct sampling *sampling)
{
	return sampling->live ? live_profile_fd(sampling->live) : -1;
}
