/* Reads the keyboard and the mouse. A click on a hotspot becomes a key. */
#pragma once

#include <curses.h>

#include "tui/pen.h"

/* SPECIAL moves ncurses's key codes past the last Unicode character, so the two cannot clash. */
#define SPECIAL(key) (0x110000 + (key))
#define F_KEY(number) SPECIAL(KEY_F(number))
#define ESCAPE 27
#define CONTROL(letter) ((letter)&0x1f)

/* These codes stand for input that has no key on the keyboard. */
enum {
	NO_INPUT = 0x200000,
	NO_KEY, /* There was input, such as a resize, but it calls only for a redraw. */
	WHEEL_UP,
	WHEEL_DOWN,
	CLICK,
	CLICK_TAB,
	CLICK_SCREEN,
	CLICK_CPU,
	CLICK_SORT,
	CLICK_TIMELINE,
	CLICK_GRAPH,
	CLICK_EVENT,
	CLICK_FUNCTION,
	CLICK_FRAME,
	CLICK_CALL,
	CLICK_LINE,
	CLICK_SETUP,
};

struct key {
	int code;
	size_t which; /* the tab, screen, CPU or other item that was clicked */
	int y, x;     /* the place of a CLICK, or of a turn of the wheel */
};

struct key key_read(void);

/* Returns how far a key moves a cursor in a list of that height, or 0 for other keys. */
long key_movement(int code, int height);

/* Makes a click between column `from` and the pen's position stand for a key. */
void hotspot_add(const struct pen *pen, int from, int code, size_t which);
struct key hotspot_at(int y, int x); /* NO_KEY if there is none */
void hotspots_clear(void);
