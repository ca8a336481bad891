/* Checks the [alert] sections of a configuration. */
#pragma once

#include "config/config.h"

/* The name, in a rule for the machine, of the share of all CPUs' time that was used. */
#define LOAD_NAME "busy"

/* Makes config->alerts of the rules that are switched on. The metrics must have been checked. */
bool alerts_check(struct config *config, struct error *error);
void alerts_done(struct config *config);

/* Fails if a rule has a program that this user must not run. */
bool alerts_check_programs(const struct config *config, struct error *error);
