/* The text of the help: the given columns with their formulas, the keys, and the marks. */
#pragma once

#include "model/plan.h"
#include "util/page.h"

struct page help_text(const struct plan *plan, const refs *columns);
