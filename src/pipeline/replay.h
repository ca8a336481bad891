/* `ptop replay`: merges the command line's options with the recorded ones, and prints frames. */
#pragma once

#include "pipeline/options.h"
#include "pipeline/replay_source.h"

#define NO_SUCH_PROCESS "no process that -p and -u choose is in that span (see -b --idle)"

struct replay {
	struct options *options; /* the recorded view fills what the command line left out */
	struct recording_input input;
	struct replan replan;
	struct tick_filter filter;
	struct replay_source source; /* it holds the first frame */
	struct sink checker;         /* notes what the printed frames lack */
	bool is_open, has_cgroups;
	struct error rule_lack; /* why a rule that is tried has had no value so far; or empty */
};

/* Each of these gives 0 or the status to exit with, and has shown any error. */
int replay_open(struct replay *replay, struct options *options, bool for_screen);
int replay_print_info(struct replay *replay);
int replay_print(struct replay *replay);
int replay_print_peaks(struct replay *replay);
int replay_save(struct replay *replay);

/* Moves the source to --from, unless it reads a stream, which passes over the earlier frames. */
void replay_seek_start(struct replay *replay);

/* Call this whether or not replay_open succeeded. */
void replay_close(struct replay *replay);
