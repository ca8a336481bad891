/*
 * A small process that starts commands on ptop's behalf, for runs that are to be compared.
 *
 * The kernel counts the memory that an exec replaces in the command's peak, and a fork of ptop is
 * larger than many commands. The exec would also spend the command's time on freeing that fork.
 * The launcher is forked once, maps almost nothing, and lends its memory to each command until the
 * exec. The commands are ptop's own children.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/*
 * Commands get the signal settings and limits of this moment. They read /dev/null, and write both
 * their outputs to `output`. ptop must be a subreaper. Sets errno on failure.
 */
bool launcher_start(int output);
void launcher_stop(void);
bool launcher_is_running(void);

struct launched {
	pid_t pid;              /* -1 on failure, with errno set */
	uint64_t largest_bytes; /* that it can be at its exec */
};

/*
 * Makes a child that writes a byte to `errno_pipe`, waits for one from `gate`, and then runs the
 * command, or writes the errno of that. The command's words must be older than the launcher.
 */
struct launched launcher_spawn(char **command, int gate, int errno_pipe);
