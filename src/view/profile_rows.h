/* A profile's stacks, added up by function, line, object or process. */
#pragma once

#include "profile/result.h"

enum profile_by {
	BY_FUNCTION,
	BY_LINE,
	BY_OBJECT,
	BY_PROCESS,
};

extern const char *const profile_by_names[];

/* Which rows a table or a JSON object has. */
struct profile_layout {
	enum profile_by by;
	bool with_callers;
	bool by_total;     /* the order */
	size_t top;        /* 0 for all */
	int width, height; /* of the screen that a table must fit; 0 for no limit */
};

/* It refers to its profile. */
struct profile_row {
	const struct function *function; /* by object, one of its functions; by process, NULL */
	const char *file;                /* or NULL */
	unsigned line;
	const char *process;
	pid_t pid;
	struct weight self, total;
	size_t last_stack; /* private */
};

typedef VEC(struct profile_row) profile_rows;

/* Appends all the rows, hottest first. Without callers, those with no `self` are left out. */
void profile_rows_make(profile_rows *rows, const struct profile *profile,
		       const struct profile_layout *layout);
