#include "util/page.h"

#include <stdarg.h>

#include "util/utf8.h"

#define MIN_TEXT_WIDTH 16

void page_add_labelled(struct page *page, enum tone tone, int indent, const char *label,
		       const char *format, ...)
{
	char text[2048];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	*vec_push(&page->lines) = (struct page_line){
		.tone = tone, .indent = indent, .label = xstrdup(label), .text = xstrdup(text)
	};
}

void page_add_heading(struct page *page, const char *heading)
{
	if (page->lines.len)
		page_add(page, TONE_PLAIN, "%s", "");
	page_add(page, TONE_HEADING, "%s", heading);
}

void page_done(struct page *page)
{
	vec_each(line, &page->lines) {
		free(line->label);
		free(line->text);
	}
	vec_free(&page->lines);
}

static void wrap_line(struct page *wrapped, const struct page_line *line, int width)
{
	int indent = width - line->indent < MIN_TEXT_WIDTH ? 0 : line->indent;
	const char *label = line->label;
	const char *text = line->text;

	/* A label is indented by two cells and needs one after it, or it gets its own line. */
	if (*label && display_width(label) + 3 > indent) {
		page_add_labelled(wrapped, line->tone, 0, label, "%s", "");
		label = "";
	}
	do {
		size_t length = display_wrap(text, width - indent);

		page_add_labelled(wrapped, line->tone, indent, label, "%.*s", (int)length, text);
		text += length + strspn(text + length, " ");
		label = "";
	} while (*text);
}

struct page page_wrap(const struct page *page, int width, bool wrap_verbatim)
{
	struct page wrapped = { 0 };

	vec_each(line, &page->lines)
		wrap_line(&wrapped, line,
			  line->tone == TONE_VERBATIM && !wrap_verbatim ? INT32_MAX : width);
	return wrapped;
}

void page_print(const struct page *page, FILE *out, int width)
{
	struct page wrapped = page_wrap(page, width, false);

	vec_each(line, &wrapped.lines) {
		int used = *line->label ? 2 + display_width(line->label) : 0;

		fputs(used ? "  " : "", out);
		display_print(out, line->label);
		if (*line->text)
			fprintf(out, "%*s", line->indent > used ? line->indent - used : 0, "");
		display_print(out, line->text);
		fputc('\n', out);
	}
	page_done(&wrapped);
}
