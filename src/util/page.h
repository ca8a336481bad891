/* Prose with headings and labelled lines, to be wrapped to whatever width shows it. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "util/vec.h"

enum tone {
	TONE_PLAIN,
	TONE_HEADING,
	TONE_QUIET,
	TONE_GOOD,
	TONE_BAD,
	TONE_VERBATIM, /* to be pasted, so never wrapped in print */
};

struct page_line {
	enum tone tone;
	int indent; /* of the text, with the label before it */
	char *label;
	char *text;
};

struct page {
	VEC(struct page_line) lines;
};

void page_add(struct page *page, enum tone tone, const char *format, ...) PRINTF_LIKE(3, 4);
void page_add_labelled(struct page *page, enum tone tone, int indent, const char *label,
		       const char *format, ...) PRINTF_LIKE(5, 6);

/* After a blank line, unless it is the first. */
void page_add_heading(struct page *page, const char *heading);
void page_done(struct page *page);

/* Gives a page whose every line fits the width. */
struct page page_wrap(const struct page *page, int width, bool wrap_verbatim);
void page_print(const struct page *page, FILE *out, int width);
