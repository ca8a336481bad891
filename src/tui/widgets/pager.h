/* Shows a text, and scrolls in it. */
#pragma once

#include "tui/pen.h"
#include "util/page.h"

struct pager {
	long top;      /* pager_draw keeps it within the text. */
	int height;    /* as last drawn */
	bool has_more; /* below what was last drawn */
};

void pager_draw(struct pager *pager, const struct page *page, struct area area);

/* Returns whether the key is one that scrolls. */
bool pager_key(struct pager *pager, int key);
