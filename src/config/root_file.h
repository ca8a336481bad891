/* Whether root can rely on a file. */
#pragma once

#include "util/error.h"

/*
 * True if it is a plain file, and only root can change it, or any folder or link on the way to it.
 * Otherwise the error says which of those another user can change, and how to mend that.
 */
bool only_root_can_change(const char *path, struct error *error);
