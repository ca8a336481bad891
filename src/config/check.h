/* Turns a configuration's document into its definitions, refusing whatever is wrong. */
#pragma once

#include "config/config.h"

bool config_check(struct config *config, struct error *error);

/* From config.c, for the checks alone. */
bool config_check_name(const struct config *config, const char *name, bool is_column,
		       struct error *error);
bool config_add_group(struct config *config, const char *list, struct error *error);
