/* The Counters tab, which shows the caller's text on what this machine can count. */
#include "tui/pages/page.h"
#include "tui/widgets/header.h"
#include "tui/widgets/pager.h"

static const struct button counters_buttons[] = {
	{ "F1", "Help", F_KEY(1), 0 },
	{ "Tab", "View", '\t', 0 },
	{ "PgDn", "More", SPECIAL(KEY_NPAGE), 0 },
	{ "F10", "Quit", F_KEY(10), 0 },
	{ 0 },
};

static struct action counters_key(void *state, const struct shared_state *shared, struct key key)
{
	(void)shared;
	return pager_key(state, key.code) ? HANDLED : IGNORED;
}

static void counters_draw(void *state, const struct shared_state *shared, struct area area)
{
	header_draw_cost(shared->frame, &area);
	pager_draw(state, &shared->context->counters, area);
}

const struct page_ops counters_page = {
	.tab_name = "Counters",
	.state_size = sizeof(struct pager),
	.buttons = counters_buttons,
	.key = counters_key,
	.draw = counters_draw,
};
