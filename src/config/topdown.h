/* Finds this CPU's top-down tree, among the built-in metrics or in the vendor's tables. */
#pragma once

#include "config/config.h"
#include "model/topdown.h"

/* The built-in nodes whose events this CPU has. There may be none. */
struct topdown *topdown_built_in(const struct config *config);

/* The tables' tree, unless there is none or the built-in one is deeper. */
struct topdown *topdown_deepest(const struct config *config);
