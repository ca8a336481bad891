#include "tui/sampling.h"

#include "output/new_file.h"
#include "output/profile.h"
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
	*sampling->result = (struct sampling_result){
		.counts_cycles = sampling->result->counts_cycles,
		.profile_number = sampling->result->profile_number + 1,
	};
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

static void start(struct sampling *sampling, struct sample_source_request source)
{
	struct monitor *monitor = sampling->monitor;

	source.sampling.callers = true;
	source.sampling.ipc = sampling->result->counts_cycles && !source.off_cpu;
	if (!source.off_cpu && !find_event(monitor->plan, &source.sampling, &sampling->result->end))
		return;
	source.or_clock = !source.off_cpu && source.sampling.event.class == EVENT_CORE;
	sampling->live = live_profile_start(&source, &sampling->result->end);
	monitor->wants.sampling = sampling->live && (source.or_clock || source.sampling.ipc);
}

static void take_result(struct sampling *sampling)
{
	struct sampling_result *result = sampling->result;
	struct profile *profile = live_profile_take(sampling->live, &result->end);

	if (profile) {
		profile_free(result->profile);
		result->profile = profile;
		result->profile_number++;
	}
	if (*result->end.text)
		stop_sampler(sampling);
}

void sampling_update(struct sampling *sampling, const struct sampling_request *request, bool paused)
{
	const struct monitor *monitor = sampling->monitor;

	sampling->result->counts_cycles = monitor->findings.diagnosis.healthy;
	if (request->number != sampling->result->request_number) {
		sampling_stop(sampling);
		sampling->result->request_number = request->number;
		text_copy(sampling->title, sizeof(sampling->title), request->title);
		if (request->number)
			start(sampling, request->source);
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

static void write_svg(FILE *file, const void *context)
{
	const struct sampling *sampling = context;

	profile_print_svg(file, sampling->result->profile, sampling->title);
}

char *sampling_save(const struct sampling *sampling, struct error *error)
{
	if (!sampling->result->profile) {
		error_set(error, "There are no samples to save.");
		return NULL;
	}
	return new_file_save(
		&(struct new_file){ "ptop-flame", "svg", "the flame graph", write_svg, sampling },
		error);
}
