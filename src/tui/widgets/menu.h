/* A list to choose from, which is drawn over the screen. */
#pragma once

#include "tui/pen.h"
#include "util/vec.h"

struct menu_item {
	char *label;
	size_t value;
};

struct menu {
	const char *title;
	VEC(struct menu_item) items;
	size_t cursor, top;
	struct area list_area; /* as last drawn */
};

void menu_start(struct menu *menu, const char *title);
void menu_add(struct menu *menu, const char *label, size_t value, bool current);
void menu_move(struct menu *menu, long lines);
void menu_draw(struct menu *menu, struct area within);
bool menu_click(struct menu *menu, int y, int x); /* Returns whether it hit an item. */
void menu_done(struct menu *menu);
