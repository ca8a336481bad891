/* The alerts that fired in one frame, and the profiles that earlier ones took. */
#pragma once

#include <sys/types.h>

#include "model/value.h"
#include "util/vec.h"

#define MAX_RULES 64
#define MAX_FIRINGS_OF_A_RULE 100 /* in one frame; any more are only counted */
#define MAX_PROFILES_IN_A_FRAME 4
#define MAX_KEPT_PROFILE_BYTES (256U << 10)

enum rule_scope {
	RULE_TASK,
	RULE_CPU,
	RULE_CGROUP,
	RULE_MACHINE,
	RULE_SCOPES
};

/* Configurations, output and recordings hold these words. The last is NULL. */
extern const char *const rule_scope_names[RULE_SCOPES + 1];

struct firing {
	char *alert, *when; /* the rule's name and its condition */
	enum rule_scope scope;
	uint64_t time_ns; /* of its frame */
	pid_t pid;
	int cpu;
	char *name;         /* a process's name or a cgroup's path, else empty; untrusted */
	struct value value; /* of the first comparison's formula */
	uint64_t held_ns;
	uint64_t left_out; /* rows past the limit that fired too; only on a rule's last firing */
	bool profiled;     /* a profile was started */
};

struct kept_profile {
	struct firing firing;
	char *summary; /* its hottest functions, or why there is no profile; untrusted */
	uint8_t *data; /* as profile/stored.h makes it, or NULL */
	size_t size;
};

/* How a rule of the plan stands. This is not recorded. */
struct rule_tally {
	uint64_t firings; /* since the rule was first judged */
	uint64_t frames;  /* in which it has been judged */
	/* Why one of its comparisons has never had a value; or PTOP_IDLE if all is well. */
	enum ptop_status lack;
	size_t rows; /* for which it has fired, and has not stopped holding */
};

struct fired {
	VEC(struct firing) firings; /* by rule, and the worst first */
	VEC(struct kept_profile) profiles;
	VEC(struct rule_tally) tallies;
};

struct firing firing_copy(const struct firing *firing);
void firing_done(struct firing *firing);
bool firing_equal(const struct firing *a, const struct firing *b);

struct kept_profile kept_profile_copy(const struct kept_profile *profile);
void kept_profile_done(struct kept_profile *profile);

/* Appends copies of the firings and the profiles. */
void fired_add(struct fired *fired, const struct fired *more);

/* Frees everything, and leaves it empty. */
void fired_clear(struct fired *fired);
