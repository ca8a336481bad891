/* Saves what the terminal shows as plain text. */
#pragma once

#include "util/error.h"

/* Returns the path of the new file, which the caller frees, or NULL. */
char *screen_text_save(struct error *error);
