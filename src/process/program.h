/*
 * Runs an alert's program without waiting for it. A supervising process enforces the deadline, so
 * that holds even after ptop has ended.
 */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "util/error.h"

struct program {
	pid_t supervisor;
	int report; /* the pipe through which it says how the program ended */
};

/*
 * The program gets no capabilities, and /dev/null as its only descriptors. Its environment is
 * ptop's, with `variables` in place of any of the same names. Both lists end with NULL.
 */
bool program_start(struct program *program, char **words, char **variables, uint64_t timeout_ns,
		   struct error *error);

/* Never waits. Once it gives true, the program is gone, and `failure` is empty if it succeeded. */
bool program_has_ended(struct program *program, struct error *failure);

/* Whether a child of ptop's, which started at that time since boot, is or was a supervisor. */
bool program_is_supervisor(pid_t pid, uint64_t start_ns);

/* Lets it run on unwatched. */
void program_leave(struct program *program);
