#include "pipeline/pipeline.h"

#include <assert.h>
#include <sys/param.h>

#include "store/about.h"
#include "util/clock.h"

void pipeline_init(struct pipeline *pipeline, struct source *source, struct model_options options)
{
	*pipeline = (struct pipeline){
		.source = source,
		.clock = { .now = now_ns, .wait = signals_wait },
		.model_options = options,
	};
	pipeline->model = model_new(&pipeline->model_options);
}

void pipeline_done(struct pipeline *pipeline)
{
	model_free(pipeline->model);
	rule_states_clear(&pipeline->rules);
	*pipeline = (struct pipeline){ .source = NULL };
}

void pipeline_add_sink(struct pipeline *pipeline, struct sink *sink)
{
	assert(pipeline->sink_count < MAX_SINKS);
	pipeline->sinks[pipeline->sink_count++] = sink;
}

static bool make_frame(struct pipeline *pipeline)
{
	struct source_tick *latest = &pipeline->latest;

	if (!pipeline->source->ops->next(pipeline->source, latest))
		return false;
	if (latest->jumped) {
		rule_states_clear(&pipeline->rules);
		model_free(pipeline->model);
		pipeline->model = model_new(&pipeline->model_options);
	} else if (latest->new_plan) {
		model_forget_totals(pipeline->model);
	}
	pipeline->frame = model_apply(pipeline->model, latest->plan, latest->tick);
	rules_judge(&pipeline->rules, pipeline->frame, latest->about ? latest->about->delay_ns : 0,
		    model_fired(pipeline->model));
	return true;
}

static void give_frame_to_sinks(struct pipeline *pipeline)
{
	if (pipeline->source->ops->act)
		pipeline->source->ops->act(pipeline->source, model_fired(pipeline->model));
	for (size_t i = 0; i < pipeline->sink_count; i++) {
		struct sink *sink = pipeline->sinks[i];

		if (sink->ops->on_frame && !sink->ops->on_frame(sink, pipeline)) {
			pipeline->over = true;
			return;
		}
	}
}

bool pipeline_step(struct pipeline *pipeline)
{
	if (!make_frame(pipeline))
		return false;
	give_frame_to_sinks(pipeline);
	return true;
}

static enum loop_step sleep_and_wake(struct pipeline *pipeline)
{
	struct source *source = pipeline->source;
	struct pollfd fds[MAX_SINKS * FDS_FOR_A_SINK];
	uint64_t deadline = NEVER;

	for (size_t i = 0; i < ARRAY_LEN(fds); i++)
		fds[i] = (struct pollfd){ .fd = -1 };
	for (size_t i = 0; i < pipeline->sink_count; i++) {
		struct sink *sink = pipeline->sinks[i];
		uint64_t due = sink->ops->prepare
				       ? sink->ops->prepare(sink, &fds[i * FDS_FOR_A_SINK])
				       : NEVER;

		deadline = MIN(deadline, due);
	}
	uint64_t service_due = source->ops->service ? source->ops->service(source) : NEVER;

	deadline = MIN(MIN(deadline, service_due), pipeline->paused ? NEVER : source->due);
	struct signals signals =
		pipeline->clock.wait(fds, pipeline->sink_count * FDS_FOR_A_SINK, deadline);
	enum loop_step step =
		source->ops->on_signals ? source->ops->on_signals(source, signals) : LOOP_CONTINUE;

	for (size_t i = 0; i < pipeline->sink_count; i++) {
		struct sink *sink = pipeline->sinks[i];
		enum loop_step wanted =
			sink->ops->on_wake
				? sink->ops->on_wake(sink, &fds[i * FDS_FOR_A_SINK], signals)
				: LOOP_CONTINUE;

		step = MAX(step, wanted);
	}
	return step;
}

static void take_frame(struct pipeline *pipeline, bool last)
{
	const struct source *source = pipeline->source;

	if (!make_frame(pipeline)) {
		pipeline->over = true;
		return;
	}
	pipeline->frames++;
	pipeline->over = last || pipeline->frames == pipeline->frame_limit ||
			 (source->ops->finished && source->ops->finished(source));
	give_frame_to_sinks(pipeline);
}

void pipeline_run(struct pipeline *pipeline)
{
	while (!pipeline->over) {
		enum loop_step step = sleep_and_wake(pipeline);

		if (step == LOOP_STOP)
			pipeline->over = true;
		else if (step == LOOP_LAST_FRAME ||
			 (!pipeline->paused && pipeline->clock.now() >= pipeline->source->due))
			take_frame(pipeline, step == LOOP_LAST_FRAME);
	}
	for (size_t i = 0; pipeline->frames && i < pipeline->sink_count; i++)
		if (pipeline->sinks[i]->ops->on_end)
			pipeline->sinks[i]->ops->on_end(pipeline->sinks[i], pipeline);
}

enum loop_step sink_stop_without_reader(struct sink *sink, const struct pollfd *fds,
					struct signals signals)
{
	(void)sink, (void)signals;
	return fds[0].revents ? LOOP_STOP : LOOP_CONTINUE;
}
