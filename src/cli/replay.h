/* What the printed replay and the one on the screen share. */
#pragma once

#include "cli/options.h"
#include "pipeline/player.h"
#include "store/input.h"

struct replay {
	struct options *options; /* with the recorded view laid under the command line's */
	struct recording_input input;
	struct replan replan;
	struct player player; /* at the first frame */
	uint64_t from_ns;     /* of --from, or 0 */
	bool damaged;
};

/* Takes the next frame, waiting for a stream, and reports damage on standard error. */
bool replay_next(struct replay *replay);

int replay_on_screen(struct replay *replay, int keyboard);
