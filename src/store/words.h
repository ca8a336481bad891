/* What a recording calls the values of ptop's enums. A word, once released, never changes. */
#pragma once

#include "store/codec.h"

extern const struct vocabulary input_words, scope_words, status_words, mode_words, class_words,
	tool_words, comparison_words, totals_words;
