#include "tui/terminal_output.h"

#include <curses.h>
#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <unistd.h>

#include "util/vec.h"

/* It comes last, because it makes macros of common words such as "columns". */
#include <term.h>

#define UNKNOWN (-1)

typedef VEC(char) characters;

/* A place in `output.sequences`. An empty one has not been spelled yet. */
struct sequence {
	uint32_t start, length;
};

static struct {
	characters pending, sequences;
	struct sequence styles[STYLE_COUNT], erase;
	struct sequence *line_starts, *steps_right;
	int height, width;
	int y, x; /* of the cursor */
	enum style style;
	bool corner_scrolls; /* when a character is written in the last cell */
} output;

const char *terminal_capability(const char *name)
{
	const char *text = tigetstr(name);

	return text && (intptr_t)text != -1 ? text : "";
}

static int add_to_sequences(int byte)
{
	*vec_push(&output.sequences) = (char)byte;
	return byte;
}

/* Lengthens the newest sequence. tputs removes the padding marks, such as vt100's $<2>. */
static void spell(struct sequence *sequence, const char *text)
{
	if (!sequence->length)
		sequence->start = (uint32_t)output.sequences.len;
	if (text)
		tputs(text, 1, add_to_sequences);
	sequence->length = (uint32_t)output.sequences.len - sequence->start;
}

static struct sequence spell_style(enum style style)
{
	struct look look = theme_look(style);
	struct sequence sequence = { 0 };

	spell(&sequence, exit_attribute_mode);
	spell(&sequence, look.attributes & LOOK_BOLD ? enter_bold_mode : NULL);
	spell(&sequence, look.attributes & LOOK_DIM ? enter_dim_mode : NULL);
	spell(&sequence, look.attributes & LOOK_UNDERLINE ? enter_underline_mode : NULL);
	if (look.attributes & LOOK_REVERSE)
		spell(&sequence, enter_reverse_mode ? enter_reverse_mode : enter_standout_mode);
	if (look.foreground != DEFAULT_COLOUR)
		spell(&sequence, tiparm(set_a_foreground, look.foreground));
	if (look.background != DEFAULT_COLOUR)
		spell(&sequence, tiparm(set_a_background, look.background));
	return sequence;
}

void terminal_output_done(void)
{
	vec_free(&output.pending);
	vec_free(&output.sequences);
	free(output.line_starts);
	free(output.steps_right);
	memset(&output, 0, sizeof(output));
}

void terminal_output_start(int height, int width)
{
	terminal_output_done();
	output.height = height;
	output.width = width;
	output.y = UNKNOWN;
	output.corner_scrolls = auto_right_margin && !eat_newline_glitch;
	output.line_starts = xcalloc((size_t)height, sizeof(struct sequence));
	output.steps_right = xcalloc((size_t)width, sizeof(struct sequence));
	for (enum style style = 0; style < STYLE_COUNT; style++)
		output.styles[style] = spell_style(style);
	spell(&output.erase, clr_eol);
}

static void add_bytes(const char *bytes, size_t length)
{
	memcpy(vec_extend(&output.pending, length), bytes, length);
}

static void add(struct sequence sequence)
{
	if (sequence.length)
		add_bytes(output.sequences.items + sequence.start, sequence.length);
}

static void use_style(enum style style)
{
	if (style != output.style)
		add(output.styles[style]);
	output.style = style;
}

static void jump_to(int y, int x)
{
	struct sequence once = { 0 };
	struct sequence *sequence = x ? &once : &output.line_starts[y];

	if (!sequence->length)
		spell(sequence, tiparm(cursor_address, y, x));
	add(*sequence);
	output.sequences.len -= once.length;
	output.y = y;
	output.x = x;
}

static void move_to(int y, int x)
{
	if (y == output.y && x == output.x)
		return;
	if (!move_standout_mode)
		use_style(STYLE_PLAIN);
	if (y != output.y || x < output.x || !parm_right_cursor)
		jump_to(y, parm_right_cursor ? 0 : x);
	struct sequence *step = &output.steps_right[x - output.x];

	if (x > output.x && !step->length)
		spell(step, tiparm(parm_right_cursor, x - output.x));
	add(*step);
	output.x = x;
}

void terminal_output_put(int y, int x, enum style style, uint32_t character, int width)
{
	char bytes[MB_LEN_MAX];

	if (output.corner_scrolls && y == output.height - 1 && x + width == output.width)
		return;
	move_to(y, x);
	use_style(style);
	int length = character < 0x80 ? 0 : wctomb(bytes, (wchar_t)character);

	if (length > 0)
		add_bytes(bytes, (size_t)length);
	else
		*vec_push(&output.pending) = (char)(length ? '?' : character);
	output.x += width;
	/* Terminals differ on where the cursor is after the last column. */
	if (output.x >= output.width)
		output.y = UNKNOWN;
}

bool terminal_output_erase(int y, int x)
{
	if (!output.erase.length)
		return false;
	move_to(y, x);
	use_style(STYLE_PLAIN);
	add(output.erase);
	return true;
}

void terminal_output_flush(void)
{
	use_style(STYLE_PLAIN);
	for (size_t sent = 0; sent < output.pending.len;) {
		ssize_t written = write(STDOUT_FILENO, output.pending.items + sent,
					output.pending.len - sent);

		if (written >= 0)
			sent += (size_t)written;
		else if (errno == EAGAIN)
			poll(&(struct pollfd){ STDOUT_FILENO, POLLOUT, 0 }, 1, -1);
		else if (errno != EINTR)
			break;
	}
	vec_reuse(&output.pending);
	/* Another program may write to the terminal before the next drawing. */
	output.y = UNKNOWN;
}
