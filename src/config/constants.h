/* The facts about the machine that formulas can name, such as #num_packages and has_event(x). */
#pragma once

#include "config/config.h"

/*
 * Gives the formula with those facts in it as numbers, and with no branch that they rule out; or
 * NULL. Events are looked for on `core_pmu` unless that is NULL. The caller frees the text.
 */
char *constants_fold(const struct config *config, const char *text, const char *core_pmu,
		     struct error *error);

bool constants_used_by(const struct formula *formula);
