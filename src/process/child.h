/*
 * Runs the command after `--`. It is forked early, and waits to exec until its counters are open.
 */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "process/capture.h"
#include "util/error.h"

#define STATUS_SIGNALLED 128 /* A shell adds this to the number of a fatal signal. */

/* What a command and its descendants used, from its exec to its end. */
struct child_account {
	uint64_t user_ns, system_ns, forced_switches;
	/* The kernel keeps a wait in the run queue only for a thread. These are the first one's. */
	bool has_run_delay;
	uint64_t thread_cpu_ns, run_delay_ns;
	/*
	 * The peak of its largest process. The kernel starts that at the size of the launcher, so
	 * a peak that is no greater is hidden. It is then 0, as it is without a launcher.
	 */
	uint64_t max_rss_bytes;
	bool left_running; /* some descendant has not ended, and its use is missing */
};

struct child {
	pid_t pid; /* 0 if there is none */
	const char *name;
	int gate;                             /* A byte written here lets the command exec. */
	int errno_pipe;                       /* If the exec fails, its errno comes from here. */
	struct child_account at_exec, at_end; /* running totals, which child_account subtracts */
};

/*
 * Has a launcher start all later commands: see process/launcher.h. Call it before signals_catch,
 * and after the commands' words have been made.
 */
bool child_use_launcher(int output, struct error *error);

/*
 * With `output` other than -1, whatever would have reached the terminal goes there instead. Call it
 * before starting any thread or other process: every child of ptop's is taken to be the command's.
 */
bool child_make(struct child *child, char **command, int output, struct error *error);

/* Lets the command exec. Returns 0, or the status that a shell gives if it cannot be run. */
int child_release(struct child *child, struct error *error);

/* This leaves the command a zombie, so that its CPU clock can be read for the last frame. */
bool child_has_ended(const struct child *child);

/* Reaps the orphans that ptop has adopted. */
void child_reap_orphans(const struct child *child);

/* After child_reap: reaps the ended orphans too, and tells whether that was all of them. */
bool child_none_left(void);
void child_signal(const struct child *child, int signal);

/* Signals the command and each descendant, since a shell that exits leaves its children running. */
void child_signal_all(const struct child *child, int signal);

/*
 * Waits for the command, and returns its status as a shell would. If it was not released, it never
 * starts.
 */
int child_reap(struct child *child);

/* Call it after child_reap, and before the next child_make. */
struct child_account child_account(const struct child *child);

struct child_stop {
	int status; /* the command's, as child_reap gives it */
	int signal; /* a signal that asked ptop to end meanwhile, or 0 */
	bool never_ran;
};

/*
 * Sends SIGTERM to the command and its descendants, and SIGKILL to any that are left five seconds
 * later. It reaps them, and relays `capture`, which may be NULL. `child->pid` stays set only if the
 * command could not be killed.
 */
struct child_stop child_stop(struct child *child, struct capture *capture);

/*
 * Runs a command to its end, uncounted. `error` is set if its status is not 0. The signal is also
 * set by Ctrl-C.
 */
struct child_stop child_run(char **command, struct error *error);
