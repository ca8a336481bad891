/* Puts each process under its parent, and each thread under its process. */
#pragma once

#include "view/listing.h"

/* Siblings keep their order. A row whose parent is not listed becomes a root. */
void tree_arrange(struct listing *listing, const struct view_options *options);
