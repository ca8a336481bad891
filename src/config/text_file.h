/* Loads a configuration file as UTF-8 text, however an editor encoded it. */
#pragma once

#include "util/error.h"

#define CONFIG_MAX_BYTES (1U << 20)

/* Returns text that the caller frees, or NULL with errno and the error set. */
char *text_file_load(const char *path, struct error *error);
