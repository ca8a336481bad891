/* Shows a text, such as the help or a command's output. Any key that does not scroll closes it. */
#include <limits.h>

#include "tui/pages/page.h"
#include "tui/widgets/pager.h"
#include "tui/widgets/task_keys.h"

struct reader {
	const char *title;
	struct page text;
	struct pager pager;
};

static const struct button last_buttons[] = {
	{ "Esc", "Back", ESCAPE, 0 },
	{ 0 },
};
static const struct button reader_buttons[] = {
	{ "Esc", "Back", ESCAPE, 0 },
	{ "PgDn", "More", SPECIAL(KEY_NPAGE), 0 },
	{ 0 },
};

/* Opened for a task's row, it shows the command line. */
static void reader_open(void *state, const struct page_subject *subject)
{
	*(struct reader *)state = (struct reader){
		.title = subject->row ? "Command line" : subject->title,
		.text = subject->row ? task_command_page(subject->row) : subject->text,
		.pager.top = subject->from_end ? INT_MAX : 0,
	};
}

static void reader_done(void *state)
{
	page_done(&((struct reader *)state)->text);
}

static struct page_status reader_status(void *state)
{
	const struct reader *reader = state;

	return (struct page_status){ .buttons = reader->pager.has_more ? reader_buttons
								       : last_buttons };
}

static struct action reader_key(void *state, const struct shared_state *shared, struct key key)
{
	struct reader *reader = state;

	(void)shared;
	if (pager_key(&reader->pager, key.code == ' ' ? SPECIAL(KEY_NPAGE) : key.code))
		return HANDLED;
	return key.code == 'V' ? IGNORED : (struct action){ .kind = ACTION_CLOSE };
}

static void reader_draw(void *state, const struct shared_state *shared, struct area area)
{
	struct reader *reader = state;
	struct pen pen = pen_in(area_take_top(&area, 1), 0);

	(void)shared;
	pen_printf(&pen, STYLE_HEADER, " %s", reader->title);
	pen_pad(&pen, STYLE_HEADER, pen_room(&pen));
	pager_draw(&reader->pager, &reader->text, area);
}

const struct page_ops reader_page = {
	.level = LEVEL_FULL_SCREEN,
	.state_size = sizeof(struct reader),
	.open = reader_open,
	.done = reader_done,
	.status = reader_status,
	.key = reader_key,
	.draw = reader_draw,
};
