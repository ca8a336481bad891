/* A file that is opened before the work, but keeps what it holds until there is a result. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

/* Both set errno if they fail. */
FILE *result_file_open(const char *path);
bool result_file_empty(FILE *file);
