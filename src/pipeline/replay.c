#include "pipeline/replay.h"

#include <signal.h>
#include <sys/param.h>

#include "pipeline/about.h"
#include "pipeline/printer.h"
#include "store/compressor.h"
#include "util/clock.h"
#include "util/message.h"
#include "util/text.h"
#include "view/firing_text.h"
#include "view/moment.h"

#define STREAM_MEMORY_FOR_THE_SCREEN (32U << 20)
#define STREAM_MEMORY_FOR_PRINTING (1U << 20)

/* The recorder's choice of rows holds, until --view makes another. */
static void adopt_view(struct options *options, const struct recorded_view *recorded)
{
	struct view_options *view = &options->view;

	if (options->view_chosen || view->totals)
		return;
	view->scope = recorded->scope;
	view->cgroups = recorded->cgroups;
	view->sockets = recorded->sockets;
	view->totals = view->one_user ? TOTALS_NONE : recorded->totals;
	view->threads |= recorded->threads;
	options->idle |= recorded->idle;
}

static void adopt_filters(struct options *options, const struct recorded_view *recorded)
{
	struct view_options *view = &options->view;

	if (!view->one_user && recorded->one_user) {
		view->one_user = true;
		view->user = recorded->user;
	}
	if (!*view->sort) {
		text_copy(view->sort, sizeof(view->sort), recorded->sort);
		view->reversed = recorded->reversed;
	}
}

/* A name means the recorded user of that name, who may have another number here. */
static void find_user(struct options *options, const struct tick *tick)
{
	uint64_t number;

	if (!options->user)
		return;
	options->view.user = text_to_u64(options->user, &number) ? (uid_t)number : (uid_t)-1;
	vec_each(info, &tick->tasks) {
		if (!info->process_id && !strcmp(info->user, options->user)) {
			options->view.user = info->uid;
			options->user = NULL;
			return;
		}
	}
}

static bool find_moment(struct replay *replay, const char *flag, const char *text,
			uint64_t *time_ns, struct error *error)
{
	if (!text)
		return true;
	struct moments known = { .first_ns = replay->source.recorded->time_ns,
				 .last_ns = byte_store_extent(&replay->input.store).last.time_ns };

	if (replay->input.is_stream && (*text == '-' || text_iequal(text, "end")))
		return fail(error, "%s: a stream's end is not known (give a time of day)", flag);
	/* --to follows --from. In a folder of many days, 03:00 is last night's. */
	known.since_ns = replay->source.from_ns;
	if (!known.since_ns && replay->input.store.is_folder)
		known.since_ns = excess(known.last_ns, (SECONDS_PER_DAY - 1) * NS_PER_S);
	known.now_ns = *text == '-' ? known.last_ns : known.first_ns;
	return parse_moment(text, known, time_ns, error) || fail_within(error, "%s: ", flag);
}

static bool find_span(struct replay *replay, struct error *error)
{
	const struct options *options = replay->options;
	const struct recorded_tick *first = replay->source.recorded;
	uint64_t to_ns = 0;

	if (!find_moment(replay, "--from", options->from, &replay->source.from_ns, error) ||
	    !find_moment(replay, "--to", options->to, &to_ns, error))
		return false;
	if (!options->to)
		return true;
	if (to_ns < replay->source.from_ns ||
	    to_ns + first->tick->summary.interval_ns <
		    byte_store_extent(&replay->input.store).earliest_ns)
		return fail(error, "--to is before the start (see --info, and --from)");
	recording_input_end_at(&replay->input, to_ns);
	return true;
}

/* The first frame says how the recording is to be shown. */
static bool follow_first_frame(struct replay *replay, struct error *error)
{
	struct options *options = replay->options;
	const struct recorded_tick *first = replay->source.recorded;
	struct plan *plan;

	adopt_view(options, &first->about->view);
	adopt_filters(options, &first->about->view);
	find_user(options, first->tick);
	replay->source.pipeline.model_options =
		(struct model_options){ .keep_totals = options->view.totals,
					.totals = options->view.totals };
	if (!replan_make(&replay->replan, first, &plan, error))
		return false;
	plan_free(plan);
	return find_span(replay, error);
}

int replay_open(struct replay *replay, struct options *options, bool for_screen)
{
	struct error error;

	*replay = (struct replay){
		.options = options,
		.replan = { .config = options->config,
			    .reconfigured = options->config,
			    .sort = options->view.sort },
	};
	/* Elsewhere -u only hides rows, which the screen can show again. */
	replay->filter = (struct tick_filter){
		.pids = options->targets.pids.items,
		.pid_count = options->targets.pids.len,
		.user = options->peaks || options->save ? options->user : NULL,
		.no_cmdlines = options->no_cmdlines,
	};
	replay->filter.no_traces = options->save && tick_filter_chooses(&replay->filter);
	error_set(&error, COMPRESSOR_MISSING);
	if (!compressor_has_zstd || !recording_input_open(&replay->input, options->file,
							  for_screen ? STREAM_MEMORY_FOR_THE_SCREEN
								     : STREAM_MEMORY_FOR_PRINTING,
							  &error))
		return report(&error, EXIT_FAILURE);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	replace_string(&replay->replan.screen, options->screen);
	replay_source_init(&replay->source, &replay->input.store, &replay->replan,
			   (struct model_options){ .totals = TOTALS_NONE });
	replay->source.input = &replay->input;
	replay->source.filter = &replay->filter;
	replay->is_open = true;
	if (!replay_source_peek(&replay->source)) {
		error_set(&error, "cannot replay %s: it holds no whole frame", replay->input.name);
		return report(&error, EXIT_FAILURE);
	}
	return options->info || follow_first_frame(replay, &error) ? 0 : report(&error, EXIT_USAGE);
}

void replay_close(struct replay *replay)
{
	if (!replay->is_open)
		return;
	replay_source_done(&replay->source);
	recording_input_close(&replay->input);
	free(replay->replan.screen);
}

int replay_print_info(struct replay *replay)
{
	struct extent extent = byte_store_extent(&replay->input.store);
	struct page page = { 0 };

	about_page(&page, replay->source.recorded, &extent);
	about_parts(&page, &replay->input.store, replay->source.recorded->about->delay_ns);
	page_print(&page, stdout, output_width());
	page_done(&page);
	return finish_output(stdout, "standard output", EXIT_SUCCESS);
}

static bool check_frame(struct sink *sink, const struct pipeline *pipeline)
{
	struct replay *replay = CONTAINER_OF(sink, struct replay, checker);
	struct error *error = &replay->source.error;

	if (replay->source.replan_failed) {
		text_append(error->text, sizeof(error->text), "; printing the recorded columns");
		replay_source_warn(&replay->source, error);
	}
	if (replay->source.recorded->gap.from_ns && pipeline->frames > 1) {
		describe_gap(error->text, sizeof(error->text), replay->source.recorded->gap);
		replay_source_warn(&replay->source, error);
	}
	if (replay->options->view.totals && pipeline->latest.new_plan && pipeline->frames > 1) {
		char time[MOMENT_SIZE];

		format_moment(time, pipeline->frame->summary.time_ns, true);
		error_set(error, "its events change at %s, so the totals start again there", time);
		replay_source_warn(&replay->source, error);
	}
	find_user(replay->options, pipeline->latest.tick);
	*replay->rule_lack.text = '\0';
	for (size_t i = 0; i < pipeline->frame->plan->rules.len; i++)
		rule_explain_lack(pipeline->frame, i, &replay->rule_lack);
	replay->has_cgroups |= pipeline->frame->cgroups > 0;
	return true;
}

/* False if the recording could not answer what was asked. */
static bool explain_shortfall(const struct replay *replay)
{
	const struct replay_source *source = &replay->source;
	bool too_late = source->exhausted && !source->pipeline.frames;
	bool lacks_view =
		replay->options->view.cgroups && source->pipeline.frames && !replay->has_cgroups;
	bool lacks_process = tick_filter_chooses(&replay->filter) && !source->filtered.matched;
	struct error message;

	if (too_late)
		error_set(&message, "it ends before that time (see --info)");
	else if (lacks_process)
		error_set(&message, NO_SUCH_PROCESS);
	else if (*replay->rule_lack.text)
		error_set(&message, "alert %s", replay->rule_lack.text);
	else if (lacks_view)
		error_set(&message, "it holds no cgroups (record with --view cgroups)");
	else if (source->exhausted && !recording_at_end(source->recording) &&
		 !replay->input.store.is_folder)
		error_set(&message, "it was cut short, or is still being recorded");
	else
		return true;
	replay_source_warn(source, &message);
	return !too_late && !lacks_process && !lacks_view && !*replay->rule_lack.text;
}

void replay_seek_start(struct replay *replay)
{
	struct replay_source *source = &replay->source;
	struct byte_store *store = &replay->input.store;

	if (source->from_ns && !replay->input.is_stream) {
		uint64_t number = byte_store_frame_at(store, source->from_ns);
		uint64_t last = byte_store_extent(store).last.number;

		replay_source_seek(source, MIN(number, last));
	}
}

int replay_print(struct replay *replay)
{
	static const struct sink_ops checker_ops = { .on_frame = check_frame };
	struct replay_source *source = &replay->source;
	struct printer printer;
	struct error error;

	if (!printer_open(&printer, replay->options, replay->input.fd, &error))
		return report(&error, EXIT_FAILURE);
	printer_begin(&printer);
	replay_seek_start(replay);
	replay->checker.ops = &checker_ops;
	pipeline_add_sink(&source->pipeline, &replay->checker);
	pipeline_add_sink(&source->pipeline, &printer.sink);
	source->pipeline.frame_limit = (uint64_t)replay->options->frames;
	pipeline_run(&source->pipeline);
	bool answered = explain_shortfall(replay);

	return printer_close(&printer, source->damaged || !answered ? EXIT_FAILURE : EXIT_SUCCESS);
}
