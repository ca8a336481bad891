/* The command after `--`. It is made at once, and held before its exec until counters are ready. */
#pragma once

#include <sys/types.h>

#include "process/capture.h"
#include "util/error.h"

#define STATUS_SIGNALLED 128 /* A shell adds this to the number of a fatal signal. */

struct child {
	pid_t pid; /* 0 if there is none */
	const char *name;
	int gate;       /* a byte written here lets it go on */
	int errno_pipe; /* gives the errno if its exec fails */
};

/*
 * With `output` other than -1, whatever would have reached the terminal goes there instead. Call it
 * before starting any thread or other process: every child of ptop's is taken to be the command's.
 */
bool child_make(struct child *child, char **command, int output, struct error *error);

/* 0, or the status that a shell gives for a command that cannot be run. */
int child_release(struct child *child, struct error *error);

/* Leaves it a zombie, whose CPU clock can still be read for the last frame. */
bool child_has_ended(const struct child *child);

/* Reaps the orphans that ptop has adopted. */
void child_reap_orphans(const struct child *child);

/* After child_reap: reaps the ended orphans too, and tells whether that was all of them. */
bool child_none_left(void);
void child_signal(const struct child *child, int signal);

/* A shell that is told to end leaves its children running, so this tells each descendant. */
void child_signal_all(const struct child *child, int signal);

/* Waits for it, and gives its status as a shell would. One that is still held never starts. */
int child_reap(struct child *child);

struct child_stop {
	int status; /* the command's, as child_reap gives it */
	int signal; /* a signal that asked ptop to end meanwhile, or 0 */
};

/*
 * Sends SIGTERM to the command and its descendants, and SIGKILL to any that are left five seconds
 * later. It reaps them, and relays `capture`, which may be NULL. `child->pid` stays set only if the
 * command could not be killed.
 */
struct child_stop child_stop(struct child *child, struct capture *capture);
