/* Shows a page, and scrolls in it. */
#pragma once

#include "tui/pen.h"
#include "util/page.h"

struct pager {
	long top;   /* kept within the page when it is drawn */
	int height; /* as last drawn */
};

void pager_draw(struct pager *pager, const struct page *page, struct area area);
