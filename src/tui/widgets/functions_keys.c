/* Opens and closes the Functions pane, and chooses its event and its function. */
#include <curses.h>
#include <sys/param.h>

#include "tui/state.h"
#include "util/text.h"
#include "view/sample_choice.h"

static void pick(struct functions_pane *pane, const struct function *function)
{
	replace_string(&pane->symbol, function ? function->symbol : NULL);
	replace_string(&pane->object, function ? function->object : NULL);
}

static void choose_event(struct functions_pane *pane, const char *name)
{
	if (!strcmp(name, pane->wish.event))
		return;
	text_copy(pane->wish.event, sizeof(pane->wish.event), name);
	pane->cursor = 0;
	pick(pane, NULL);
}

void functions_close(struct tui *tui)
{
	pick(&tui->functions, NULL);
	tui->functions = (struct functions_pane){ 0 };
}

void functions_open(struct tui *tui)
{
	const struct row *row = table_row(&tui->detail);
	struct ref listed = tab_table(tui)->listing.sort;

	if (!row || !row->task)
		return;
	if (showing(tui) != SHOWING_LIVE) {
		tui_say(tui, false, "Functions are sampled live, and are not in a recording.");
		return;
	}
	tui->functions.row = row_key_of(row);
	tui->functions.wish.pid = row->task->info.pid;
	tui->functions.wish.tid = row->kind == ROW_THREAD ? row->task->info.tid : 0;
	tui->paused = false;
	/* Until the drill-down has a sort column of its own, the list's is the selected one. */
	if (!*tui->detail.options.sort && refs_hold(&tui->detail.listing.columns, listed))
		sort_by(tui, listed);
}

void functions_follow(struct tui *tui)
{
	struct functions_pane *pane = &tui->functions;

	if (!functions_are_open(tui) || !tui->inspected || showing(tui) != SHOWING_LIVE) {
		functions_close(tui);
		return;
	}
	for (size_t i = 0; i < tui->detail.listing.lines.len; i++)
		if (row_key_of(tui->detail.listing.lines.items[i].row) == pane->row)
			table_select(&tui->detail, i);
	if (pane->plan == tui->frame->plan && ref_equal(pane->column, tui->detail.listing.sort))
		return;
	pane->plan = tui->frame->plan;
	pane->column = tui->detail.listing.sort;
	choose_event(pane, sample_choice_for(tui->frame, pane->column,
					     tui->context->sampling.counts_cycles));
}

static void step_event(struct tui *tui, int key, size_t which)
{
	event_names names = { 0 };

	sample_choices(tui->frame, tui->context->sampling.counts_cycles, &names);
	for (size_t i = 0; key != CLICK_EVENT && i < names.len; i++)
		if (!strcmp(names.items[i], tui->functions.wish.event))
			which = i + (key == SPECIAL(KEY_LEFT) ? names.len - 1 : 1);
	choose_event(&tui->functions, names.items[which % MAX(names.len, 1)]);
	tui->paused = false;
	vec_free(&names);
}

static void move_to(struct tui *tui, long line)
{
	const struct profile *profile = tui->context->sampling.profile;
	struct functions_pane *pane = &tui->functions;

	if (!profile || !profile->sampled_functions)
		return;
	pane->cursor = MIN((size_t)MAX(line, 0), profile->sampled_functions - 1);
	pick(pane, profile->functions.items[pane->cursor]);
}

/* Once callers have been asked for they stay in the samples, so that no more restarts are needed.
 */
static void toggle_callers(struct tui *tui)
{
	struct functions_pane *pane = &tui->functions;

	pane->shows_callers = !pane->shows_callers;
	tui->paused &= pane->wish.callers;
	pane->wish.callers = true;
}

bool functions_key(struct tui *tui, int key, size_t which)
{
	struct functions_pane *pane = &tui->functions;

	if (!functions_are_open(tui))
		return false;
	if (key == ESCAPE || key == SPECIAL(KEY_BACKSPACE))
		functions_close(tui);
	else if (key == '\r' || (key == CLICK_FUNCTION && which == pane->cursor && pane->symbol))
		toggle_callers(tui);
	else if (key == CLICK_FUNCTION)
		move_to(tui, (long)which);
	else if (key == SPECIAL(KEY_LEFT) || key == SPECIAL(KEY_RIGHT) || key == '\t' ||
		 key == CLICK_EVENT)
		step_event(tui, key, which);
	else if (key_movement(key, 1))
		move_to(tui, (long)pane->cursor + key_movement(key, pane->height));
	else /* a search would move the hidden list of threads */
		return key == '/' || key == 'n' || key == 'F' || key == SPECIAL(KEY_F(3));
	return true;
}
