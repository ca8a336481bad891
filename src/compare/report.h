/* Prints a finished comparison. */
#pragma once

#include "compare/result.h"

/* Prints the table or Markdown, as the options say. */
void compare_print_text(const struct compare_result *result, FILE *out);
void compare_print_json(const struct compare_result *result, FILE *out);
