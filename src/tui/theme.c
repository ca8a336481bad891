#include "tui/theme.h"

#include <curses.h>

#include "util/utf8.h"

#define DEFAULT DEFAULT_COLOUR

/* Text on the default background uses only colours that read on both dark and light ones. */
static const struct {
	short foreground, background;
	unsigned with_colour, without_colour;
	short shade; /* a softer background, for terminals with 256 colours */
} styles[STYLE_COUNT] = {
	[STYLE_PLAIN] = { DEFAULT, DEFAULT, 0, 0 },
	[STYLE_STRONG] = { DEFAULT, DEFAULT, LOOK_BOLD, LOOK_BOLD },
	[STYLE_QUIET] = { DEFAULT, DEFAULT, LOOK_DIM, LOOK_DIM },
	[STYLE_ACCENT] = { COLOR_CYAN, DEFAULT, 0, 0 },
	[STYLE_GOOD] = { COLOR_GREEN, DEFAULT, 0, 0 },
	[STYLE_CAUTION] = { COLOR_YELLOW, DEFAULT, 0, 0 },
	[STYLE_DANGER] = { COLOR_RED, DEFAULT, LOOK_BOLD, LOOK_BOLD },
	[STYLE_GOOD_CELL] = { COLOR_BLACK, COLOR_GREEN, 0, LOOK_BOLD | LOOK_UNDERLINE },
	[STYLE_LOCK] = { COLOR_MAGENTA, DEFAULT, LOOK_BOLD, 0 },
	[STYLE_WARN_CELL] = { COLOR_BLACK, COLOR_YELLOW, 0, LOOK_BOLD },
	[STYLE_BAD_CELL] = { COLOR_WHITE, COLOR_RED, LOOK_BOLD, LOOK_BOLD | LOOK_REVERSE },
	[STYLE_HEADER] = { COLOR_BLACK, COLOR_GREEN, 0, LOOK_BOLD | LOOK_UNDERLINE },
	[STYLE_SORTED] = { COLOR_BLACK, COLOR_CYAN, 0, LOOK_BOLD | LOOK_REVERSE },
	[STYLE_SELECTED] = { COLOR_BLACK, COLOR_CYAN, 0, LOOK_REVERSE },
	[STYLE_BUTTON] = { COLOR_BLACK, COLOR_CYAN, 0, LOOK_REVERSE },
	[STYLE_FRAME_WARM] = { COLOR_BLACK, COLOR_YELLOW, 0, 0, 222 },
	[STYLE_FRAME_WARM_2] = { COLOR_BLACK, COLOR_YELLOW, 0, 0, 215 },
	[STYLE_FRAME_WARM_3] = { COLOR_BLACK, COLOR_YELLOW, 0, 0, 216 },
	[STYLE_FRAME_WARM_4] = { COLOR_BLACK, COLOR_YELLOW, 0, 0, 221 },
	[STYLE_FRAME_KERNEL] = { COLOR_BLACK, COLOR_CYAN, 0, 0, 153 },
	[STYLE_FRAME_INLINED] = { COLOR_BLACK, COLOR_GREEN, 0, 0, 151 },
	[STYLE_FRAME_NEUTRAL] = { COLOR_BLACK, COLOR_WHITE, 0, 0, 250 },
	[STYLE_IPC_LOWEST] = { COLOR_BLACK, COLOR_RED, 0, 0, 203 },
	[STYLE_IPC_LOW] = { COLOR_BLACK, COLOR_YELLOW, 0, 0, 215 },
	[STYLE_IPC_HIGH] = { COLOR_BLACK, COLOR_GREEN, 0, 0, 151 },
	[STYLE_IPC_HIGHEST] = { COLOR_BLACK, COLOR_CYAN, 0, 0, 111 },
	[STYLE_FRAME_MATCH] = { COLOR_BLACK, COLOR_MAGENTA, 0, LOOK_BOLD | LOOK_UNDERLINE, 213 },
	[STYLE_FRAME_CURSOR] = { COLOR_WHITE, COLOR_BLUE, LOOK_BOLD, LOOK_BOLD | LOOK_REVERSE, 26 },
};

static int colours;

void theme_start(int terminal_colours)
{
	const char *no_colour = getenv("NO_COLOR");

	colours = no_colour && *no_colour ? 0 : terminal_colours;
}

bool theme_has_colour(void)
{
	return colours > COLOR_WHITE;
}

struct look theme_look(enum style style)
{
	if (!theme_has_colour())
		return (struct look){ DEFAULT, DEFAULT, styles[style].without_colour };
	/* A terminal with more colours would take a shade's number for red, green and blue. */
	bool shaded = colours == 256 && styles[style].shade;

	return (struct look){ styles[style].foreground,
			      shaded ? styles[style].shade : styles[style].background,
			      styles[style].with_colour };
}

const struct glyphs *theme_glyphs(void)
{
	/* clang-format off */
	static const struct glyphs unicode = {
		.dot = "·", .rule = "│", .bar = "|", .up = "▲", .down = "▼", .left = "‹", .right = "›",
		.trunk = "│ ", .branch = "├─", .last_branch = "└─", .corners = { "┌", "┐", "└", "┘" },
		.edge = "─", .gap = "·", .times = "×", .played = "━", .knob = "●",
		.frame_edge = "▏", .narrow = "░",
		.ramp = { "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█" },
	};
	static const struct glyphs ascii = {
		.dot = "-", .rule = "|", .bar = "|", .up = "^", .down = "v", .left = "<", .right = ">",
		.trunk = "| ", .branch = "|-", .last_branch = "`-", .corners = { "+", "+", "+", "+" },
		.edge = "-", .gap = " ", .times = "x", .played = "=", .knob = "O",
		.frame_edge = "|", .narrow = ":",
		.ramp = { "_", ".", ",", ":", "-", "=", "+", "#" },
	};
	/* clang-format on */

	return utf8_locale() ? &unicode : &ascii;
}

enum style style_of_figure(enum ptop_status status, enum alert alert)
{
	if (alert)
		return alert == ALERT_BAD ? STYLE_BAD_CELL : STYLE_WARN_CELL;
	return status == PTOP_IDLE || !status_has_number(status) ? STYLE_QUIET : STYLE_PLAIN;
}

enum style style_of_alert(enum alert alert)
{
	return alert == ALERT_BAD ? STYLE_DANGER : alert == ALERT_WARN ? STYLE_CAUTION : STYLE_GOOD;
}
