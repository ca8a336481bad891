/*
 * A small file in the user's folder of state, which several ptops may change at once. It is read
 * and written with the rights of the folder's owner alone, so root leaves nothing of its own there.
 */
#pragma once

#include "util/error.h"

/* NULL if there is no home. `config_path` is that of --config, or NULL. */
char *state_file_path(const char *config_path);

/* NULL if there is no file, if it is not text (`damaged`), or if it cannot be read (`error`). */
char *state_file_read(const char *path, bool *damaged, struct error *error);

/* Gives the new text for the old, and sets `damaged` if it had to leave some of that out. */
typedef char *state_editor(const char *text, bool *damaged, void *context);

/* Replaces the file in one step. A damaged one is kept, and `kept` gets its new path. */
bool state_file_update(const char *path, state_editor *edit, void *context, char **kept,
		       struct error *error);
