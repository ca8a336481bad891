/* Runs rounds, in each of which every command has one turn, in a seeded random order. */
#pragma once

#include "compare/result.h"

enum turn_end {
	TURN_DONE,
	TURN_INTERRUPTED,
	TURN_FAILED, /* It has been reported, and the runner has the status to exit with. */
};

struct runner {
	struct compare_result *result;
	struct words prepare;
	int output; /* a file that holds what the latest command printed */
	unsigned short random[3];
	bool shows_progress;
	uint64_t progress_due;
	int status; /* to exit with */
};

typedef enum turn_end turn_taker(struct runner *runner, struct side *side, void *context);

/* Call runner_done whether or not this succeeds. */
bool runner_init(struct runner *runner, struct compare_result *result, struct error *error);
void runner_done(struct runner *runner);

enum turn_end runner_round(struct runner *runner, turn_taker *take_turn, void *context);

/* Says how a command's run went. After Ctrl-C no run counts, whatever its status. */
enum turn_end runner_judge(struct runner *runner, const char *command, int status);

/* Ends a turn whose error is not the command's own. */
enum turn_end runner_fail(struct runner *runner, const struct error *error, int status);

/* Shows how far a stage is, on a terminal. `total` is 0 while it is not known. */
void runner_show_progress(struct runner *runner, const char *stage, size_t done, size_t total,
			  uint64_t round_ns);
void runner_hide_progress(struct runner *runner);
