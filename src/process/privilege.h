/* Gives up the privileges that a command does not need, and distrusts the user's environment. */
#pragma once

#include <sys/types.h>

#include "util/error.h"

/* What a command does that may take capabilities. Root always keeps its access to files. */
enum privilege_need {
	NEEDS_NOTHING = 0,
	NEEDS_COUNTERS = 1 << 0,
	NEEDS_BPF = 1 << 1,
	NEEDS_SYMBOLS = 1 << 2,    /* the kernel's addresses, and files that a process has mapped */
	NEEDS_SERVER = 1 << 3,     /* a port below 1024, and becoming nobody */
	NEEDS_COMMAND = 1 << 4,    /* starting a program, with what it would inherit without ptop */
	NEEDS_OTHER_USER = 1 << 5, /* root's becoming the user in whose home it writes */
	NEEDS_SCHEDULING = 1 << 6, /* changing the nice value and the affinity of tasks */
	NEEDS_SAVING = 1 << 7,     /* giving a file that root saves to the owner of its folder */
};

/* Fails if ptop is set-user-id or set-group-id, since a command would then run as its owner. */
bool privilege_check_ids(struct error *error);

/*
 * Drops the calling thread's other capabilities. `needs` is a set of privilege_need. With
 * NEEDS_COMMAND, those that a command inherits are taken only out of the effective set.
 */
bool privilege_keep(unsigned needs, struct error *error);

/* Gives up NEEDS_SYMBOLS, once a command that kept it finds that it will read none. */
bool privilege_forgo_symbols(struct error *error);

/*
 * Calls a function that parses untrusted files, on a thread that keeps only NEEDS_SYMBOLS, and
 * waits for it. If that cannot be arranged, the function is not called.
 */
bool privilege_call_parser(void (*parse)(void *), void *argument, struct error *error);

/*
 * Calls a function with only that user's rights to files, so that what it creates is theirs. Only
 * root can act for another user. If it cannot be arranged, the function is not called.
 */
bool privilege_call_as(uid_t user, gid_t group, void (*work)(void *), void *argument,
		       struct error *error);

/* Drops every capability, for good, and changes root to nobody. The process must have one thread.
 */
bool privilege_drop_all(struct error *error);

/*
 * With file capabilities, ptop has more rights than whoever set its environment. This then hides
 * every variable but plain names of the terminal and locale. Call it before any library is used.
 */
void privilege_hide_environment(void);

/* The variables that ptop was started with, hidden or not. */
char **privilege_whole_environment(void);

/* Drops every capability, so that an exec gives none back, not even to root. It sets errno. */
bool privilege_drop_for_program(void);

/* A child calls this just before its exec, at which it loses those rights. */
void privilege_restore_environment(void);
