/* Fits a name into the COMMAND column, with the arguments that tell it from others of that name. */
#pragma once

#include "view/search.h"

#define COMMAND_TEXT_SIZE 512
#define MOST_NAMESAKES 64

/* The different command lines of the processes that share a name. */
struct namesakes {
	const char *name;
	const char *cmdlines[MOST_NAMESAKES];
	size_t count;
};

/* Those past the limit are left out. */
void namesakes_add(struct namesakes *namesakes, const char *cmdline);

struct command {
	const char *name, *cmdline;
	const struct namesakes *namesakes; /* may be NULL, and may include the command itself */
	const char *sought;                /* the terms of a search, whose match is to be shown */
	bool whole;          /* The command line is preferred to the name, if its start will do. */
	bool with_arguments; /* Arguments are shown even if there are no namesakes. */
};

/* Returns the cells that the name and the arguments that tell it apart would take. */
int command_least_width(const struct command *command);

/* The same for the name and a match that is only in the arguments, or 0 if there is none. */
int command_match_width(const struct command *command);

/* Returns `text`, or one of the command's own strings. The result may be wider than `width`. */
const char *command_fit(const struct command *command, int width, char text[COMMAND_TEXT_SIZE]);
