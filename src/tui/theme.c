#include "tui/theme.h"

#include <curses.h>

#include "util/utf8.h"

#define DEFAULT (-1)

/* Text on the default background uses only colours that read on both dark and light ones. */
static const struct {
	short foreground, background;
	attr_t with_colour, without_colour;
	short shade; /* a softer background, for terminals with 256 colours */
} styles[STYLE_COUNT] = {
	[STYLE_PLAIN] = { DEFAULT, DEFAULT, A_NORMAL, A_NORMAL },
	[STYLE_STRONG] = { DEFAULT, DEFAULT, A_BOLD, A_BOLD },
	[STYLE_QUIET] = { DEFAULT, DEFAULT, A_DIM, A_DIM },
	[STYLE_ACCENT] = { COLOR_CYAN, DEFAULT, A_NORMAL, A_NORMAL },
	[STYLE_GOOD] = { COLOR_GREEN, DEFAULT, A_NORMAL, A_NORMAL },
	[STYLE_CAUTION] = { COLOR_YELLOW, DEFAULT, A_NORMAL, A_NORMAL },
	[STYLE_DANGER] = { COLOR_RED, DEFAULT, A_BOLD, A_BOLD },
	[STYLE_GOOD_CELL] = { COLOR_BLACK, COLOR_GREEN, A_NORMAL, A_BOLD | A_UNDERLINE },
	[STYLE_LOCK] = { COLOR_MAGENTA, DEFAULT, A_BOLD, A_NORMAL },
	[STYLE_WARN_CELL] = { COLOR_BLACK, COLOR_YELLOW, A_NORMAL, A_BOLD },
	[STYLE_BAD_CELL] = { COLOR_WHITE, COLOR_RED, A_BOLD, A_BOLD | A_REVERSE },
	[STYLE_HEADER] = { COLOR_BLACK, COLOR_GREEN, A_NORMAL, A_BOLD | A_UNDERLINE },
	[STYLE_SORTED] = { COLOR_BLACK, COLOR_CYAN, A_NORMAL, A_BOLD | A_REVERSE },
	[STYLE_SELECTED] = { COLOR_BLACK, COLOR_CYAN, A_NORMAL, A_REVERSE },
	[STYLE_BUTTON] = { COLOR_BLACK, COLOR_CYAN, A_NORMAL, A_REVERSE },
	[STYLE_FRAME_WARM] = { COLOR_BLACK, COLOR_YELLOW, A_NORMAL, A_NORMAL, 222 },
	[STYLE_FRAME_WARM_2] = { COLOR_BLACK, COLOR_YELLOW, A_NORMAL, A_NORMAL, 215 },
	[STYLE_FRAME_WARM_3] = { COLOR_BLACK, COLOR_YELLOW, A_NORMAL, A_NORMAL, 216 },
	[STYLE_FRAME_WARM_4] = { COLOR_BLACK, COLOR_YELLOW, A_NORMAL, A_NORMAL, 221 },
	[STYLE_FRAME_KERNEL] = { COLOR_BLACK, COLOR_CYAN, A_NORMAL, A_NORMAL, 153 },
	[STYLE_FRAME_INLINED] = { COLOR_BLACK, COLOR_GREEN, A_NORMAL, A_NORMAL, 151 },
	[STYLE_FRAME_NEUTRAL] = { COLOR_BLACK, COLOR_WHITE, A_NORMAL, A_NORMAL, 250 },
	[STYLE_IPC_LOWEST] = { COLOR_BLACK, COLOR_RED, A_NORMAL, A_NORMAL, 203 },
	[STYLE_IPC_LOW] = { COLOR_BLACK, COLOR_YELLOW, A_NORMAL, A_NORMAL, 215 },
	[STYLE_IPC_HIGH] = { COLOR_BLACK, COLOR_GREEN, A_NORMAL, A_NORMAL, 151 },
	[STYLE_IPC_HIGHEST] = { COLOR_BLACK, COLOR_CYAN, A_NORMAL, A_NORMAL, 111 },
	[STYLE_FRAME_MATCH] = { COLOR_BLACK, COLOR_MAGENTA, A_NORMAL, A_BOLD | A_UNDERLINE, 213 },
	[STYLE_FRAME_CURSOR] = { COLOR_WHITE, COLOR_BLUE, A_BOLD, A_BOLD | A_REVERSE, 26 },
};

static bool coloured;

void theme_start(void)
{
	const char *no_colour = getenv("NO_COLOR");

	coloured = !(no_colour && *no_colour) && has_colors() && start_color() == OK &&
		   use_default_colors() == OK;
	for (short style = 1; coloured && style < STYLE_COUNT; style++)
		init_pair(style, styles[style].foreground,
			  (short)(COLORS >= 256 && styles[style].shade ? styles[style].shade
								       : styles[style].background));
}

bool theme_has_colour(void)
{
	return coloured;
}

void theme_use(enum style style)
{
	if (coloured)
		attr_set(styles[style].with_colour, (short)style, NULL);
	else
		attr_set(styles[style].without_colour, 0, NULL);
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
