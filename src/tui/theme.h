/* Colours and drawing characters, with fallbacks for terminals that lack them. */
#pragma once

#include "model/figures.h"

enum style {
	STYLE_PLAIN,
	STYLE_STRONG,
	STYLE_QUIET,
	STYLE_ACCENT,
	STYLE_GOOD,
	STYLE_CAUTION,
	STYLE_DANGER,
	STYLE_GOOD_CELL,
	STYLE_LOCK,
	STYLE_WARN_CELL,
	STYLE_BAD_CELL,
	STYLE_HEADER,
	STYLE_SORTED,
	STYLE_SELECTED,
	STYLE_BUTTON,
	/* These fill the frames of a flame graph. */
	STYLE_FRAME_WARM,
	STYLE_FRAME_WARM_2,
	STYLE_FRAME_WARM_3,
	STYLE_FRAME_WARM_4,
	STYLE_FRAME_KERNEL,
	STYLE_FRAME_INLINED,
	STYLE_FRAME_NEUTRAL,
	STYLE_FRAME_MATCH,
	STYLE_FRAME_CURSOR,
	STYLE_IPC_LOWEST,
	STYLE_IPC_LOW,
	STYLE_IPC_HIGH,
	STYLE_IPC_HIGHEST,
	STYLE_COUNT,
};

#define RAMP_STEPS 8

struct glyphs {
	const char *dot, *rule, *bar, *up, *down, *left, *right;
	const char *trunk, *branch, *last_branch;
	const char *corners[4], *edge, *gap, *times;
	const char *played, *knob;
	const char *frame_edge, *narrow;
	const char *ramp[RAMP_STEPS];
};

#define DEFAULT_COLOUR (-1)

enum {
	LOOK_BOLD = 1 << 0,
	LOOK_DIM = 1 << 1,
	LOOK_UNDERLINE = 1 << 2,
	LOOK_REVERSE = 1 << 3,
};

/* How a style is shown on this terminal. The colours have their ANSI numbers. */
struct look {
	int foreground, background;
	unsigned attributes;
};

void theme_start(int terminal_colours);
bool theme_has_colour(void);
struct look theme_look(enum style style);
const struct glyphs *theme_glyphs(void);

enum style style_of_figure(enum ptop_status status, enum alert alert);

/* Returns the colour of a bar or a graph. */
enum style style_of_alert(enum alert alert);
