/* The lists of keys in the help. */
#pragma once

#include "util/page.h"

/* The help's text starts in this column, after a key or a title. */
#define HELP_INDENT 17

/* The keys of the Functions pane are listed only for it, and come first. */
void help_add_keys(struct page *page, bool for_functions);
