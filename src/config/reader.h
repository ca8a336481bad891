/* Parses ini text, and merges its settings into a document. */
#pragma once

#include "config/document.h"

#define CONFIG_MAX_LINE 8192

bool reader_merge_text(struct document *document, const char *file, const char *text, bool built_in,
		       struct error *error);
