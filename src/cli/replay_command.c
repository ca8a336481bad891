/* ptop replay FILE [OPTION...] */
#include <signal.h>
#include <sys/param.h>

#include "cli/cli.h"
#include "cli/replay.h"
#include "pipeline/about.h"
#include "pipeline/printer.h"
#include "store/compressor.h"
#include "util/text.h"
#include "view/moment.h"

#define STREAM_MEMORY_FOR_THE_SCREEN (32U << 20)
#define STREAM_MEMORY_FOR_PRINTING (1U << 20)

static const char usage[] =
	"Usage: ptop replay FILE [OPTION...]\n"
	"\n"
	"Show what `ptop record` kept. It needs no PMU and no privileges. - is standard input:\n"
	"`ssh -n HOST ptop record - | ptop replay -` is a live monitor of another machine.\n"
	"\n"
	"  --from TIME        start there: 14:05:30, \"2026-03-01 14:05\", +10m, or -30s from the end\n"
	"  --speed X          play X times as fast\n"
	"  --info             describe the recording, its machine and its events\n"
	"  --config FILE, --screen NAME, -o COLUMN   other metrics over the recorded events\n"
	"  --view, --totals, -H, -u, --idle, -n      as in `ptop --help`\n"
	"  -b, --format table|csv|json, --output FILE   print the frames\n"
	"\n"
	"Keys: Space plays and pauses, b and f step, s and S change the speed, g goes to a time.\n";

static void warn(const struct replay *replay, struct error *message)
{
	error_prefix(message, "%s: ", replay->input.name);
	report(message, 0);
}

bool replay_next(struct replay *replay)
{
	struct player *player = &replay->player;
	struct error message;
	bool taken;

	while (!(taken = player_next(player, UINT64_MAX)) &&
	       recording_input_read(&replay->input, recording_offset(player->recording)))
		;
	if (player_take_damage(player, &message)) {
		warn(replay, &message);
		/* Nothing tells a spoilt tail from the cut that a crash leaves. */
		replay->damaged |= taken || recording_at_end(player->recording);
	}
	if (replay->input.store.error) {
		error_set(&message, "%s", strerror(replay->input.store.error));
		warn(replay, &message);
		replay->input.store.error = 0;
		replay->damaged = true;
	}
	return taken;
}

/* The recorder's choice of rows holds, until --view makes another. */
static void adopt_view(struct options *options, const struct recorded_view *recorded)
{
	struct view_options *view = &options->view;

	if (options->view_chosen || view->totals)
		return;
	view->scope = recorded->scope;
	view->cgroups = recorded->cgroups;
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
static void find_user(struct options *options, const struct frame *frame)
{
	uint64_t number;

	if (!options->user)
		return;
	options->view.user = text_to_u64(options->user, &number) ? (uid_t)number : (uid_t)-1;
	for (const struct task *task = frame->tasks; task; task = task->hh.next) {
		if (task->process == task && !strcmp(task->info.user, options->user)) {
			options->view.user = task->info.uid;
			options->user = NULL;
			return;
		}
	}
}

static void warn_of_plan(struct replay *replay)
{
	struct error *error = &replay->player.error;

	text_append(error->text, sizeof(error->text), "; printing the recorded columns");
	warn(replay, error);
}

/* False if the recording cannot answer what was asked. */
static bool print_frames(struct replay *replay, struct printer *printer)
{
	struct options *options = replay->options;
	struct player *player = &replay->player;
	const struct view_options *view = &options->view;
	bool more = true, has_cgroups = false;
	long count = 0;
	struct error message;

	options->view.hide_idle = !options->idle;
	if (replay->from_ns && !replay->input.is_stream) {
		struct byte_store *store = &replay->input.store;
		uint64_t number = byte_store_frame_at(store, replay->from_ns);
		uint64_t last = byte_store_extent(store).last.number;

		player_seek(player, MIN(number, last));
		more = replay_next(replay);
	}
	for (; more; more = replay_next(replay)) {
		if (player->recorded->time_ns < replay->from_ns) {
			model_forget_totals(player->model);
			continue;
		}
		if (player->replan_failed)
			warn_of_plan(replay);
		find_user(options, player->frame);
		has_cgroups |= player->frame->cgroups > 0;
		if ((!view->totals && !printer_print(printer, player->frame, view,
						     player->recorded->about->notice)) ||
		    ++count == options->frames)
			break;
	}
	if (view->totals && count)
		printer_print(printer, player->frame, view, player->recorded->about->notice);
	bool too_late = !more && !count, lacks_view = view->cgroups && count && !has_cgroups;

	if (too_late)
		error_set(&message, "it ends before that time (see --info)");
	else if (lacks_view)
		error_set(&message, "it holds no cgroups (record with --view cgroups)");
	else if (!more && !recording_at_end(player->recording))
		error_set(&message, "it was cut short, or is still being recorded");
	else
		return true;
	warn(replay, &message);
	return !too_late && !lacks_view;
}

static int print_replay(struct replay *replay)
{
	struct printer printer;
	struct error error;

	if (!printer_open(&printer, replay->options, replay->input.fd, &error))
		return report(&error, EXIT_FAILURE);
	printer_begin(&printer);
	bool answered = print_frames(replay, &printer);

	return printer_close(&printer, replay->damaged || !answered ? EXIT_FAILURE : EXIT_SUCCESS);
}

static int print_info(struct replay *replay)
{
	struct extent extent = byte_store_extent(&replay->input.store);
	struct page page = { 0 };

	about_page(&page, replay->player.recorded, &extent);
	page_print(&page, stdout, output_width());
	page_done(&page);
	return finish_output(stdout, "standard output", EXIT_SUCCESS);
}

static bool find_start(struct replay *replay, struct error *error)
{
	const char *text = replay->options->from;

	if (!text)
		return true;
	struct extent extent = byte_store_extent(&replay->input.store);
	struct moments known = { replay->player.recorded->time_ns, extent.last.time_ns };

	if (replay->input.is_stream && (*text == '-' || text_iequal(text, "end")))
		return fail(error, "--from: a stream's end is not known (give a time of day)");
	known.now_ns = *text == '-' ? known.last_ns : known.first_ns;
	return parse_moment(text, known, &replay->from_ns, error) || fail_within(error, "--from: ");
}

/* The first frame says how to show the recording, and is then worked out again in that way. */
static int play(struct replay *replay, int keyboard)
{
	struct options *options = replay->options;
	struct player *player = &replay->player;
	struct error error;

	player_init(player, &replay->input.store, NULL, (struct model_options){ 0 });
	if (!replay_next(replay)) {
		error_set(&error, "cannot replay %s: it holds no whole frame", replay->input.name);
		return report(&error, EXIT_FAILURE);
	}
	if (options->info)
		return print_info(replay);
	adopt_view(options, &player->recorded->about->view);
	adopt_filters(options, &player->recorded->about->view);
	find_user(options, player->frame);
	player->replan = &replay->replan;
	player->model_options =
		(struct model_options){ false, options->view.totals, options->view.totals };
	player_restart(player);
	if (player->replan_failed)
		return report(&player->error, EXIT_USAGE);
	if (!find_start(replay, &error))
		return report(&error, EXIT_USAGE);
	return keyboard < 0 ? print_replay(replay) : replay_on_screen(replay, keyboard);
}

static int run(struct options *options)
{
	int keyboard = options->batch || options->info ? -1 : open_keyboard();
	struct replay replay = {
		options,
		.replan = { options->config, options->config, NULL, options->view.sort },
	};
	struct error error;

	if (!compressor_has_zstd) {
		error_set(&error, COMPRESSOR_MISSING);
		return report(&error, EXIT_FAILURE);
	}
	if (!recording_input_open(&replay.input, options->file,
				  keyboard < 0 ? STREAM_MEMORY_FOR_PRINTING
					       : STREAM_MEMORY_FOR_THE_SCREEN,
				  &error))
		return report(&error, EXIT_FAILURE);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	replace_string(&replay.replan.screen, options->screen);
	int status = play(&replay, keyboard);

	player_done(&replay.player);
	recording_input_close(&replay.input);
	free(replay.replan.screen);
	return status;
}

int run_replay(int argc, char **argv)
{
	return options_run(COMMAND_REPLAY, usage, run, argc, argv);
}
