#include "tui/widgets/menu.h"

#include <sys/param.h>

#include "util/utf8.h"

void menu_done(struct menu *menu)
{
	vec_each(item, &menu->items)
		free(item->label);
	vec_free(&menu->items);
}

void menu_start(struct menu *menu, const char *title)
{
	menu_done(menu);
	*menu = (struct menu){ .title = title };
}

void menu_add(struct menu *menu, const char *label, size_t value, bool current)
{
	if (current)
		menu->cursor = menu->items.len;
	*vec_push(&menu->items) = (struct menu_item){ xstrdup(label), value };
}

void menu_move(struct menu *menu, long lines)
{
	long last = (long)menu->items.len - 1;

	menu->cursor = (size_t)MAX(MIN((long)menu->cursor + lines, last), 0);
}

bool menu_click(struct menu *menu, int y, int x)
{
	if (!area_contains(menu->list_area, y, x))
		return false;
	menu_move(menu, (long)menu->top + y - menu->list_area.y - (long)menu->cursor);
	return true;
}

static void draw_edge(struct pen pen, const char *left, const char *title, const char *right)
{
	pen_put(&pen, STYLE_ACCENT, left);
	struct pen middle = pen_take(&pen, pen_room(&pen) - 1);

	if (title)
		pen_printf(&middle, STYLE_STRONG, " %s ", title);
	while (pen_room(&middle))
		pen_put(&middle, STYLE_ACCENT, theme_glyphs()->edge);
	pen_put(&pen, STYLE_ACCENT, right);
}

/* An arrow at either end shows that there are more items that way. */
static const char *right_edge(const struct menu *menu, size_t item, size_t height)
{
	if (item == menu->top + height - 1 && item + 1 < menu->items.len)
		return theme_glyphs()->down;
	return item == menu->top && item ? theme_glyphs()->up : theme_glyphs()->rule;
}

void menu_draw(struct menu *menu, struct area within)
{
	const struct glyphs *glyphs = theme_glyphs();
	struct area box = { .width = display_width(menu->title) + 6 };

	vec_each(item, &menu->items)
		box.width = MAX(box.width, display_width(item->label) + 4);
	box.width = MIN(box.width, within.width);
	box.height = MIN((int)menu->items.len + 2, within.height);
	box.x = within.x + (within.width - box.width) / 2;
	box.y = within.y + (within.height - box.height) / 2;
	draw_edge(pen_in(area_take_top(&box, 1), 0), glyphs->corners[0], menu->title,
		  glyphs->corners[1]);
	draw_edge(pen_in(area_take_bottom(&box, 1), 0), glyphs->corners[2], NULL,
		  glyphs->corners[3]);
	size_t height = (size_t)MAX(box.height, 1);

	menu->list_area = box;
	menu->top = MAX(MIN(menu->top, menu->cursor), MAX(menu->cursor + 1, height) - height);
	for (size_t i = menu->top; i < menu->items.len && i < menu->top + height; i++) {
		struct pen pen = pen_in(box, (int)(i - menu->top));
		enum style style = i == menu->cursor ? STYLE_SELECTED : STYLE_PLAIN;

		pen_put(&pen, STYLE_ACCENT, glyphs->rule);
		struct pen label = pen_take(&pen, pen_room(&pen) - 1);

		pen_printf(&label, style, " %s", menu->items.items[i].label);
		pen_pad(&label, style, pen_room(&label));
		pen_put(&pen, STYLE_ACCENT, right_edge(menu, i, height));
	}
}
