/* The words and numbers of a profile, as the table and the screen both show them. */
#pragma once

#include "profile/result.h"

#define PROFILE_CELL_SIZE 32
#define PROFILE_HEADLINE_SIZE (EVENT_NAME_SIZE + 160)
/* This stands in place of the share of whole stacks where that is unknown. */
#define UNCHECKED_STACKS "by frame pointers, so callers may be missing"

/* Writes, for example, "4,000 samples of cycles, user mode, 0 lost" */
void profile_headline(const struct profile *profile, char *text, size_t size);

/* The same, with the duration and the share of whole stacks. */
void profile_long_headline(const struct profile *profile, bool with_callers, char *text,
			   size_t size);

/* The share carries the mark of the profile's status. */
void profile_share(const struct profile *profile, const struct weight *weight,
		   char text[PROFILE_CELL_SIZE]);
void profile_ipc(const struct weight *weight, char text[PROFILE_CELL_SIZE]);

/* Explains why a profile has no samples. */
const char *profile_why_empty(const struct profile *profile);

/* A line of a tree of callers: `length` calls, each the only caller of the one before. */
struct call_line {
	const struct call *first;
	int length;
	int indent;
};

typedef VEC(struct call_line) call_lines;

/* Appends the callers that have at least a twentieth of the function's samples. */
void profile_call_lines(const struct call *root, call_lines *lines);
