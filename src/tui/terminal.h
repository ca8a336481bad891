/* Taking over the terminal, and giving it back. */
#pragma once

#include "util/error.h"

/* Draws on standard output, and reads keys from `input`. */
bool terminal_open(int input, struct error *error);
void terminal_close(void);

/* Gives the terminal back until the next refresh, as for Ctrl-Z. */
void terminal_release(void);
void terminal_resize(void);

/* These two are for signal handlers, and make only async-signal-safe calls. */
void terminal_rescue(void);
void terminal_restore_modes(void); /* writes nothing, so it cannot block */
