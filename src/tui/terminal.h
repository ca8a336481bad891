/* Puts the terminal into full-screen mode, and restores it. */
#pragma once

#include "util/error.h"

/* Draws on standard output, and reads keys from `input`. */
bool terminal_open(int input, struct error *error);
void terminal_close(void);

/* Restores the terminal until the next refresh, as for Ctrl-Z. */
void terminal_release(void);
void terminal_resize(void);

/* These two are for signal handlers, and make only async-signal-safe calls. */
void terminal_rescue(void);
void terminal_restore_modes(void); /* writes nothing, so it cannot block */
