/* The text of the help: the keys, the given columns with their formulas, and the marks. */
#pragma once

#include "model/plan.h"
#include "util/page.h"

/* The keys of the Functions pane are explained only for it, and come first. */
struct page help_text(const struct plan *plan, const refs *columns, bool for_functions);
