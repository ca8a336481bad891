/* A function's source or instructions, with each line's samples. No call here ever waits. */
#pragma once

#include "profile/result.h"

enum annotation_kind {
	ANNOTATE_SOURCE, /* or else the instructions, with a note that says why */
	ANNOTATE_INSTRUCTIONS,
};

enum annotated_line_kind {
	LINE_HEADING, /* a file's path, or the place in the source of the instructions below */
	LINE_SOURCE,
	LINE_INSTRUCTION,
};

struct annotated_line {
	enum annotated_line_kind kind;
	uint64_t number;     /* in its file; or an instruction's address, as objdump gives it */
	const char *text;    /* untrusted; tabs have become spaces */
	struct weight self;  /* the samples in its own code, and in what is inlined there */
	struct weight total; /* those, and the samples in what it calls */
};

struct annotated_text {
	enum annotation_kind kind; /* what the lines are */
	const char *note;          /* on what is missing and how to get it, or NULL; untrusted */
	VEC(struct annotated_line) lines; /* There may be none. */
	size_t hottest;                   /* the index of the line with the most in `total` */
	struct weight total;              /* the function's */
};

struct annotation;

/* A thread reads the text. The profile may be freed once this has returned. */
struct annotation *annotation_start(const struct profile *profile, const struct function *function,
				    enum annotation_kind kind);

/* Accepts NULL. */
void annotation_stop(struct annotation *annotation);

/* Is readable from when the text has been read until annotation_weigh has given it. May be -1. */
int annotation_fd(const struct annotation *annotation);

/*
 * Gives the text with the samples that the function has in this profile, which may be a later one;
 * or NULL while it is being read. The text lasts until the next call.
 */
const struct annotated_text *annotation_weigh(struct annotation *annotation,
					      const struct profile *profile);
