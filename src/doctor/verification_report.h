/* A verification in words, to be pasted into a bug report. It names no host, user or process. */
#pragma once

#include "doctor/verification.h"
#include "util/page.h"

void verification_verdict(char *text, size_t size, const struct verification *verification);
void verification_page(struct page *page, const struct verification *verification,
		       const struct examination *examination);
