#include "tui/keys.h"

#include "util/vec.h"

#define FAR 100000000L
#define LEFT_BUTTON \
	(BUTTON1_PRESSED | BUTTON1_CLICKED | BUTTON1_DOUBLE_CLICKED | BUTTON1_TRIPLE_CLICKED)

/* These mouse events have been read and not yet returned. The oldest is last. */
static struct {
	MEVENT events[16];
	size_t len;
} waiting;

struct hotspot {
	struct area area;
	struct key key;
};

/* Like the contents of the terminal, the hotspots are those of the latest drawing. */
static VEC(struct hotspot) hotspots;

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

static struct key key_of_mouse(const MEVENT *mouse)
{
	if (mouse->bstate & LEFT_BUTTON)
		return (struct key){ CLICK, .y = mouse->y, .x = mouse->x };
	if (mouse->bstate & BUTTON4_PRESSED)
		return (struct key){ WHEEL_UP, .y = mouse->y, .x = mouse->x };
	return (struct key){ mouse->bstate & BUTTON5_PRESSED ? WHEEL_DOWN : NO_KEY, .y = mouse->y,
			     .x = mouse->x };
}

static int code_after_escape = NO_INPUT;

static int read_code(void)
{
	int code = code_after_escape;
	wint_t read;

	code_after_escape = NO_INPUT;
	if (code != NO_INPUT)
		return code;
	int kind = get_wch(&read);

	return kind == ERR ? NO_INPUT : kind == KEY_CODE_YES ? SPECIAL((int)read) : (int)read;
}

/* As in htop, Alt with h, j, k or l is an arrow. Terminals send Alt as an Escape before the key. */
static int read_after_escape(void)
{
	int code = read_code();

	switch (code) {
	case 'h':
		return SPECIAL(KEY_LEFT);
	case 'j':
		return SPECIAL(KEY_DOWN);
	case 'k':
		return SPECIAL(KEY_UP);
	case 'l':
		return SPECIAL(KEY_RIGHT);
	default:
		code_after_escape = code;
		return ESCAPE;
	}
}

struct key key_read(void)
{
	if (waiting.len)
		return key_of_mouse(&waiting.events[--waiting.len]);
	int code = read_code();

	if (code == ESCAPE)
		code = read_after_escape();
	if (code == SPECIAL(KEY_MOUSE))
		queue_mouse_events();
	if (code == SPECIAL(KEY_MOUSE) || code == SPECIAL(KEY_RESIZE))
		return (struct key){ .code = NO_KEY };
	return (struct key){ .code = code == '\n' || code == SPECIAL(KEY_ENTER) ? '\r' : code };
}

long key_movement(int code, int height)
{
	switch (code) {
	case SPECIAL(KEY_UP):
		return -1;
	case SPECIAL(KEY_DOWN):
		return 1;
	case SPECIAL(KEY_PPAGE):
		return height > 1 ? 1 - height : -1;
	case SPECIAL(KEY_NPAGE):
		return height > 1 ? height - 1 : 1;
	case SPECIAL(KEY_HOME):
		return -FAR;
	case SPECIAL(KEY_END):
		return FAR;
	default:
		return 0;
	}
}

void hotspot_add(const struct pen *pen, int from, int code, size_t which)
{
	*vec_push(&hotspots) = (struct hotspot){
		.area = { .y = pen->y, .x = from, .height = 1, .width = pen->x - from },
		.key = { .code = code, .which = which },
	};
}

struct key hotspot_at(int y, int x)
{
	vec_each(spot, &hotspots)
		if (area_contains(spot->area, y, x))
			return spot->key;
	return (struct key){ .code = NO_KEY };
}

void hotspots_clear(void)
{
	vec_free(&hotspots);
}
