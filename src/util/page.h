/* A page of text with headings and labelled lines, which is wrapped when it is shown. */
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
	TONE_VERBATIM, /* a command to paste, which page_print does not wrap */
};

struct page_line {
	enum tone tone;
	int indent; /* the column where the text starts, after the label */
	char *label;
	char *text;
};

struct page {
	VEC(struct page_line) lines;
};

void page_add_labelled(struct page *page, enum tone tone, int indent, const char *label,
		       const char *format, ...) PRINTF_LIKE(5, 6);
#define page_add(page, tone, ...) page_add_labelled(page, tone, 0, "", __VA_ARGS__)

/* Adds a blank line before the heading, unless the page is empty. */
void page_add_heading(struct page *page, const char *heading);
void page_done(struct page *page);

/* Returns a new page in which every line fits the width. */
struct page page_wrap(const struct page *page, int width, bool wrap_verbatim);
void page_print(const struct page *page, FILE *out, int width);
