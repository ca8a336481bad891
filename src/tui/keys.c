/* Reads keys and the mouse, and hands them to whatever has the focus. */
#include <curses.h>

#include "tui/state.h"

#define WHEEL_LINES 3
#define LEFT_BUTTON \
	(BUTTON1_PRESSED | BUTTON1_CLICKED | BUTTON1_DOUBLE_CLICKED | BUTTON1_TRIPLE_CLICKED)

/* Mouse events that are read and not yet acted on. The oldest is last. */
static struct {
	MEVENT events[16];
	size_t len;
} waiting;

static struct request dispatch(struct tui *tui, int key, size_t which)
{
	*tui->message = '\0';
	return tui->mode == BROWSING ? browse_key(tui, key, which) : dialog_key(tui, key);
}

static bool is_within(struct area area, const MEVENT *mouse)
{
	return mouse->y >= area.y && mouse->y < area.y + area.height && mouse->x >= area.x &&
	       mouse->x < area.x + area.width;
}

static struct request click_table(struct tui *tui, const MEVENT *mouse)
{
	struct table *table = active_table(tui);
	size_t line = table->top + (size_t)(mouse->y - table->rows_area.y);

	for (size_t i = table->layout.slots.len; mouse->y == table->rows_area.y - 1 && i--;)
		if (mouse->x >= table->layout.slots.items[i].x)
			return dispatch(tui, CLICK_SORT, i);
	if (is_within(table->rows_area, mouse) && line < table->listing.lines.len) {
		if (line == table->cursor && table->selected)
			return dispatch(tui, '\r', 0);
		table_move(table, (long)line - (long)table->cursor);
	}
	return (struct request){ .kind = REQUEST_REDRAW };
}

static struct request click(struct tui *tui, const MEVENT *mouse)
{
	struct menu *menu = &tui->menu;
	bool in_menu = tui->mode == CHOOSING_SORT || tui->mode == CHOOSING_USER ||
		       tui->mode == CHOOSING_SIGNAL;

	if (in_menu && is_within(menu->list_area, mouse)) {
		menu_move(menu,
			  (long)menu->top + mouse->y - menu->list_area.y - (long)menu->cursor);
		return dispatch(tui, '\r', 0);
	}
	vec_each(spot, &tui->hotspots)
		if (is_within((struct area){ spot->y, spot->x, 1, spot->end - spot->x }, mouse))
			return dispatch(tui, spot->key, spot->which);
	if (tui->mode == BROWSING && tui->tab != TAB_COUNTERS)
		return click_table(tui, mouse);
	return in_menu ? dispatch(tui, ESCAPE, 0) : (struct request){ .kind = REQUEST_REDRAW };
}

/* ncurses joins reports that arrive together into clicks, and gives the newest first. */
static void queue_mouse_events(void)
{
	for (MEVENT event; getmouse(&event) == OK;) {
		int times = event.bstate & BUTTON1_TRIPLE_CLICKED   ? 3
			    : event.bstate & BUTTON1_DOUBLE_CLICKED ? 2
								    : 1;

		while (times-- && waiting.len < ARRAY_LEN(waiting.events))
			waiting.events[waiting.len++] = event;
	}
}

static struct request use_mouse(struct tui *tui, const MEVENT *mouse)
{
	if (mouse->bstate & LEFT_BUTTON)
		return click(tui, mouse);
	for (int i = 0; mouse->bstate & (BUTTON4_PRESSED | BUTTON5_PRESSED) && i < WHEEL_LINES; i++)
		dispatch(tui, SPECIAL(mouse->bstate & BUTTON4_PRESSED ? KEY_UP : KEY_DOWN), 0);
	return (struct request){ .kind = REQUEST_REDRAW };
}

struct request tui_read_input(struct tui *tui)
{
	if (waiting.len)
		return use_mouse(tui, &waiting.events[--waiting.len]);
	wint_t read;
	int kind = get_wch(&read);

	if (kind == ERR)
		return (struct request){ .kind = REQUEST_NONE };
	int key = kind == KEY_CODE_YES ? SPECIAL((int)read) : (int)read;

	if (key == SPECIAL(KEY_MOUSE))
		queue_mouse_events();
	if (key == SPECIAL(KEY_MOUSE) || key == SPECIAL(KEY_RESIZE))
		return (struct request){ .kind = REQUEST_REDRAW };
	return dispatch(tui, key == '\n' || key == SPECIAL(KEY_ENTER) ? '\r' : key, 0);
}
