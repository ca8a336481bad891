/* Puts the terminal into full-screen mode, and restores it. */
#pragma once

#include <poll.h>

#include "process/signals.h"
#include "util/error.h"

/* Draws on standard output, and reads keys from `input`. */
bool terminal_open(int input, struct error *error);
void terminal_close(void);

/* Handles Ctrl-Z and resizes. Returns false if the screen is to close. */
bool terminal_handle_signals(struct signals signals, const struct pollfd *keyboard);

/* A terminal may hang up without a signal, and reading from it would then spin. */
static inline bool keyboard_is_gone(const struct pollfd *keyboard)
{
	return keyboard->revents & (POLLHUP | POLLERR | POLLNVAL);
}

/* These two are for signal handlers, and make only async-signal-safe calls. */
void terminal_rescue(void);
void terminal_restore_modes(void); /* writes nothing, so it cannot block */
