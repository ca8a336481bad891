/* The text of an annotation. A thread reads it, and it is then weighed with any profile. */
#pragma once

#include "profile/annotation.h"

/* A frame of the annotated function, copied so that the profile may be freed. */
struct hot_spot {
	struct code_range code; /* The spot is one of its file's users. */
	uint64_t address;
	char *file; /* or NULL */
	unsigned line;
	bool is_call; /* The address is within a call, and not at the start of an instruction. */
	uint64_t events;
};

/* What is to be annotated. */
struct subject {
	struct function function; /* with its own texts, and no stacks */
	VEC(struct hot_spot) spots;
};

struct listed_line {
	enum annotated_line_kind kind;
	uint64_t number;
	uint64_t offset; /* an instruction's, in its file */
	char *text;
};

/* A source file, or the instructions of one function. */
struct section {
	char *title;            /* for a source file, its path as frames have it */
	struct code_range code; /* The subject holds its file. */
	VEC(struct listed_line) lines;
	size_t first, end; /* the lines that are shown; more come as samples fall outside them */
};

struct sections {
	enum annotation_kind kind;
	VEC(struct section) sections;
	char *note;
};

#define MOST_SECTIONS 16

/* Both add their sections, or a note on why not. */
void list_source(const struct subject *subject, struct sections *text);
void list_instructions(const struct subject *subject, struct sections *text);

/* Takes over the note. */
void sections_add_note(struct sections *text, char *note);
