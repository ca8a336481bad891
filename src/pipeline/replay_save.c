/* `ptop replay --save`: plays the chosen span and processes into a new recording. */
#include <libgen.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "pipeline/about.h"
#include "pipeline/record_file.h"
#include "pipeline/replay.h"
#include "util/clock.h"
#include "util/message.h"
#include "util/text.h"

/* An alert's profile is recorded when it ends, which is at most this long after the alert. */
#define PROFILE_DELAY (300 * NS_PER_S)

struct saving {
	struct sink sink;
	struct replay *replay;
	struct about about;
	uint64_t start_ns; /* the time of the first frame */
	uint64_t last;     /* the number of the last */
};

static bool is_same_file(const struct stat *status, const char *path)
{
	struct stat other;

	return !stat(path, &other) && other.st_dev == status->st_dev &&
	       other.st_ino == status->st_ino;
}

static bool spares_input(const struct recording_input *input, const char *path, struct error *error)
{
	char *copy = xstrdup(path);
	struct stat status, target;
	bool is_input = !fstat(input->fd, &status) &&
			(!strcmp(path, "-")
				 ? S_ISREG(status.st_mode) && is_same_file(&status, "/dev/stdout")
				 : is_same_file(&status, path));

	is_input |= input->store.is_folder && !lstat(path, &target) &&
		    is_same_file(&status, dirname(copy));
	free(copy);
	return !is_input || fail(error, "%s is %s (save to another file)", path,
				 input->store.is_folder ? "in the folder that is replayed"
							: "the recording itself");
}

/* The name of what the recorder watched comes from a command line, maybe another process's. */
static void describe_cut(struct saving *saving, const struct about *recorded)
{
	const struct options *options = saving->replay->options;
	struct about *about = &saving->about;

	*about = *recorded;
	about_view(about, options);
	if (options->targets.pids.len)
		about_targets(about, options);
	else if (tick_filter_chooses(&saving->replay->filter))
		text_copy(about->watching, sizeof(about->watching), "one user");
	else if (options->no_cmdlines && *about->watching && !text_after(about->watching, "pid "))
		text_copy(about->watching, sizeof(about->watching), "a command");
}

static void drop_profiles_outside(struct fired *fired, uint64_t from_ns, uint64_t to_ns)
{
	size_t kept = 0;

	vec_each(profile, &fired->profiles) {
		if (profile->firing.time_ns >= from_ns && profile->firing.time_ns <= to_ns &&
		    kept < MAX_PROFILES_IN_A_FRAME)
			fired->profiles.items[kept++] = *profile;
		else
			kept_profile_done(profile);
	}
	fired->profiles.len = kept;
}

/* The replay's own input ends with the span, so this opens it again to look beyond. */
static void add_late_profiles(const struct saving *saving, struct fired *fired)
{
	const struct replay *replay = saving->replay;
	const struct recorded_tick *last = replay->source.recorded;
	struct recording_input input;
	struct record_header record;
	struct error ignored;

	if (replay->input.is_stream || !strcmp(replay->options->file, "-") ||
	    !recording_input_open(&input, replay->options->file, 0, &ignored))
		return;
	struct recording *recording = recording_new(&input.store);
	struct filtered_tick filtered = { .matched = false };
	struct tick late = *last->tick;

	for (uint64_t at = byte_store_locate(&input.store, BY_TIME, last->time_ns + 1, &record);
	     byte_store_find_record(&input.store, at, input.store.end, &record) &&
	     record.time_ns - last->time_ns < PROFILE_DELAY;
	     at = record_end(&record)) {
		late.fired = (struct fired){ .firings.len = 0 };
		if (record.kind == RECORD_PROFILE && record.time_ns > last->time_ns &&
		    recording_read_alerts(recording, &record, &late.fired))
			fired_add(fired,
				  &tick_filter_apply(&replay->filter, &late, &filtered)->fired);
		fired_clear(&late.fired);
		drop_profiles_outside(fired, saving->start_ns, last->tick->summary.time_ns);
	}
	filtered_tick_done(&filtered);
	recording_free(recording);
	recording_input_close(&input);
}

/* It goes before the file's sink, and changes what that one records beside the tick. */
static bool adjust_frame(struct sink *sink, const struct pipeline *pipeline)
{
	struct saving *saving = CONTAINER_OF(sink, struct saving, sink);
	struct fired *fired = model_fired(pipeline->model);

	describe_cut(saving, pipeline->latest.about);
	saving->replay->source.pipeline.latest.about = &saving->about;
	if (!saving->start_ns || pipeline->frame->summary.time_ns < saving->start_ns)
		saving->start_ns = pipeline->frame->summary.time_ns;
	drop_profiles_outside(fired, saving->start_ns, UINT64_MAX);
	if (pipeline->over || pipeline->frame->number == saving->last)
		add_late_profiles(saving, fired);
	return true;
}

/* Looks before anything is written, so that a mistake costs no file that --force would replace. */
static bool has_something_to_save(struct replay *replay, struct error *error)
{
	struct replay_source *source = &replay->source, ahead;

	if (!replay_source_peek(source))
		return fail(error, "it ends before that time (see --info)");
	if (replay->input.is_stream || !tick_filter_chooses(&replay->filter))
		return true;
	uint64_t next = source->recorded->tick->number;
	uint64_t last =
		replay->options->frames ? next + (uint64_t)replay->options->frames - 1 : UINT64_MAX;
	const struct frame *frame;

	replay_source_init(&ahead, &replay->input.store, NULL, (struct model_options){ 0 });
	ahead.filter = &replay->filter;
	while (!ahead.filtered.matched && (frame = replay_source_read(&ahead, next, last)))
		next = frame->number + 1;
	bool matched = ahead.filtered.matched;

	replay_source_done(&ahead);
	return matched || fail(error, NO_SUCH_PROCESS);
}

int replay_save(struct replay *replay)
{
	static const struct sink_ops ops = { .on_frame = adjust_frame };
	const struct options *options = replay->options;
	struct replay_source *source = &replay->source;
	struct saving saving = { .sink.ops = &ops,
				 .replay = replay,
				 .last = byte_store_extent(&replay->input.store).last.number };
	struct record_file file;
	struct error error;

	source->replan = NULL;
	source->pipeline.model_options = (struct model_options){ 0 };
	source->pipeline.frame_limit = (uint64_t)options->frames;
	if (!spares_input(&replay->input, options->save, &error))
		return report(&error, EXIT_FAILURE);
	replay_seek_start(replay);
	if (!has_something_to_save(replay, &error)) {
		replay_source_warn(source, &error);
		return EXIT_FAILURE;
	}
	if (!record_file_open(&file, options->save, options->force, &error))
		return report(&error, EXIT_FAILURE);
	if (!record_file_begin(&file, &error))
		return record_file_close(&file, report(&error, EXIT_FAILURE));
	pipeline_add_sink(&source->pipeline, &saving.sink);
	pipeline_add_sink(&source->pipeline, &file.sink);
	pipeline_run(&source->pipeline);
	if (tick_filter_chooses(&replay->filter) && !source->filtered.matched) {
		error_set(&error, NO_SUCH_PROCESS);
		replay_source_warn(source, &error);
		return record_file_close(&file, EXIT_FAILURE);
	}
	return record_file_close(&file, source->damaged ? EXIT_FAILURE : EXIT_SUCCESS);
}
