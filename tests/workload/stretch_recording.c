/*
 * stretch-recording FRAMES [FOLDER] <SHORT [>LONG]: repeats a recording's ticks, one each second,
 * into a file or into a folder.
 */
#include <stdio.h>
#include <unistd.h>

#include "store/folder_writer.h"
#include "store/recording.h"
#include "util/clock.h"
#include "util/message.h"

static const struct recorder_options recorder_options = { .spare_keys = true, .summaries = true };

static bool put(struct span span)
{
	return span.len && fwrite(span.at, span.len, 1, stdout);
}

/* One of `recorder` and `folder` is NULL. */
static bool stretch(struct recording *recording, uint64_t frames, struct recorder *recorder,
		    struct folder_writer *folder)
{
	struct model_options options = { .keep_totals = false };
	struct model *model = model_new(&options);
	uint64_t start_ns = 0;
	bool sound = true;

	for (uint64_t number = 1; sound && number <= frames; number++) {
		const struct recorded_tick *recorded = recording_next(recording, UINT64_MAX);

		if (!recorded) {
			recording_seek(recording, 1);
			recorded = recording_next(recording, UINT64_MAX);
		}
		sound = recorded;
		if (!sound)
			break;
		struct tick tick = *recorded->tick;

		start_ns = start_ns ? start_ns : tick.summary.time_ns;
		tick.number = number;
		tick.summary.time_ns = start_ns + (number - 1) * NS_PER_S;
		const struct frame *frame = model_apply(model, recorded->plan, &tick);

		sound = folder ? folder_writer_add(folder, recorded->about, frame, &tick)
			       : put(recorder_add(recorder, recorded->about, frame, &tick));
	}
	model_free(model);
	return sound;
}

static bool stretch_to_output(struct recording *recording, uint64_t frames)
{
	struct recorder *recorder = recorder_new(recorder_options);
	bytes signature = { 0 };

	signature_put(&signature);
	bool sound = put(span_of(&signature)) && stretch(recording, frames, recorder, NULL) &&
		     put(recorder_end(recorder)) && !fflush(stdout);

	vec_free(&signature);
	recorder_free(recorder);
	return sound;
}

static bool stretch_to_folder(struct recording *recording, uint64_t frames, const char *path)
{
	struct error error;
	struct folder_writer *folder = folder_writer_open(
		path, (struct keep){ .bytes = UINT64_C(2) << 30 }, recorder_options, &error);

	if (!folder)
		return report(&error, false);
	bool sound = stretch(recording, frames, NULL, folder);

	return folder_writer_close(folder) && sound;
}

int main(int argc, char **argv)
{
	struct byte_store store;

	if (argc != 2 && argc != 3)
		return EXIT_USAGE;
	byte_store_init_file(&store, STDIN_FILENO, SIGNATURE_SIZE);
	struct recording *recording = recording_new(&store);
	uint64_t frames = strtoull(argv[1], NULL, 10);
	bool sound = argc == 3 ? stretch_to_folder(recording, frames, argv[2])
			       : stretch_to_output(recording, frames);

	recording_free(recording);
	byte_store_done(&store);
	return !sound;
}
