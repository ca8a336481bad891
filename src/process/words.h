/* Turns the text of a command into the arguments that it is run with. */
#pragma once

#include "util/error.h"
#include "util/vec.h"

struct words {
	VEC(char *) list; /* ends with NULL */
	bool seems_shell; /* It holds an operator such as | or >, which only a shell acts on. */
};

/*
 * Quotes and backslashes work as in a shell, and nothing is expanded. With `shell`, the words run
 * the text in /bin/sh. Call words_done whether or not this succeeds.
 */
bool words_split(struct words *words, const char *text, bool shell, struct error *error);
void words_done(struct words *words);
