/* stretch-recording FRAMES <SHORT >LONG: repeats a recording's ticks, one each second. */
#include <stdio.h>
#include <unistd.h>

#include "store/recorder.h"
#include "store/recording.h"
#include "util/clock.h"

static bool put(struct span span)
{
	return span.len && fwrite(span.at, span.len, 1, stdout);
}

static bool stretch(struct recording *recording, uint64_t frames)
{
	struct recorder *recorder =
		recorder_new((struct recorder_options){ .for_file = true, .summaries = true });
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
		sound = put(recorder_add(recorder, recorded->about,
					 model_apply(model, recorded->plan, &tick), &tick));
	}
	sound = sound && put(recorder_end(recorder));
	recorder_free(recorder);
	model_free(model);
	return sound;
}

int main(int argc, char **argv)
{
	bytes signature = { 0 };
	struct byte_store store;

	byte_store_init_file(&store, STDIN_FILENO, SIGNATURE_SIZE);
	signature_put(&signature);
	struct recording *recording = recording_new(&store);
	bool sound = argc == 2 && put(span_of(&signature)) &&
		     stretch(recording, strtoull(argv[1], NULL, 10)) && !fflush(stdout);

	recording_free(recording);
	byte_store_done(&store);
	vec_free(&signature);
	return !sound;
}
