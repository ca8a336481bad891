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
	STYLE_WARN_CELL,
	STYLE_BAD_CELL,
	STYLE_HEADER,
	STYLE_SORTED,
	STYLE_SELECTED,
	STYLE_BUTTON,
	STYLE_COUNT,
};

#define RAMP_STEPS 8

struct glyphs {
	const char *dot, *rule, *bar, *up, *down, *left, *right;
	const char *trunk, *branch, *last_branch;
	const char *corners[4], *edge, *gap, *times;
	const char *played, *knob;
	const char *ramp[RAMP_STEPS];
};

void theme_start(void);
void theme_use(enum style style);
const struct glyphs *theme_glyphs(void);

enum style style_of_figure(enum ptop_status status, enum alert alert);

/* Returns the colour of a bar or a graph. */
enum style style_of_alert(enum alert alert);
