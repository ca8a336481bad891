#include "tui/widgets/pager.h"

#include <sys/param.h>

#include "tui/keys.h"

static void draw_line(const struct page_line *line, struct pen pen)
{
	static const enum style styles[] = {
		[TONE_PLAIN] = STYLE_PLAIN, [TONE_HEADING] = STYLE_STRONG,
		[TONE_QUIET] = STYLE_QUIET, [TONE_GOOD] = STYLE_GOOD,
		[TONE_BAD] = STYLE_DANGER,  [TONE_VERBATIM] = STYLE_ACCENT,
	};

	pen_take(&pen, 1);
	struct pen label = *line->text ? pen_take(&pen, line->indent) : pen;

	if (*line->label)
		pen_printf(&label, STYLE_ACCENT, "  %s", line->label);
	pen_put(&pen, styles[line->tone], line->text);
}

void pager_draw(struct pager *pager, const struct page *page, struct area area)
{
	struct page wrapped = page_wrap(page, area.width - 2, true);
	long count = (long)wrapped.lines.len;

	pager->height = area.height;
	pager->top = MAX(MIN(pager->top, count - area.height), 0);
	for (int i = 0; i < area.height && pager->top + i < count; i++)
		draw_line(&wrapped.lines.items[pager->top + i], pen_in(area, i));
	struct pen more = pen_in(area, area.height - 1);

	more.x = MAX(more.end - 1, more.x);
	pager->has_more = pager->top + area.height < count;
	if (pager->has_more)
		pen_put(&more, STYLE_ACCENT, theme_glyphs()->down);
	page_done(&wrapped);
}

bool pager_key(struct pager *pager, int key)
{
	long movement = key_movement(key, pager->height);

	pager->top += movement;
	return movement;
}
