#include "tui/widgets/functions_pane.h"

#include <sys/param.h>

#include "util/clock.h"
#include "util/text.h"
#include "util/utf8.h"
#include "view/cell.h"
#include "view/profile_text.h"
#include "view/sample_choice.h"

#define SHARE_WIDTH 8
#define SAMPLES_WIDTH 9
#define IPC_WIDTH 7
#define WIDEST_OBJECT 32
#define BAR_WIDTH 20
#define WIDTH_FOR_BARS 110
#define MOST_NOTE_LINES 3
#define MOST_CALLER_LINES 12
#define SYMBOL_STEP 32 /* The column grows in steps, so that it seldom moves. */

struct columns {
	const struct profile *profile;
	int bar, symbol;
};

static void draw_events(const struct sampling_request *request, const struct shared_state *shared,
			struct pen pen)
{
	event_names names = { 0 };
	size_t first = 0, current = 0;
	int width = 0;

	if (request->tid)
		pen_printf(&pen, STYLE_STRONG, " Functions of thread %d ", request->tid);
	else
		pen_put(&pen, STYLE_STRONG, " Functions ");
	sample_choices(shared->frame, shared->context->sampling.counts_cycles, &names);
	for (size_t i = 0; i < names.len; i++)
		current = strcmp(names.items[i], request->event) ? current : i;
	/* The first events are left out until the chosen one fits on the line. */
	for (size_t i = 0; i <= current; i++)
		width += display_width(names.items[i]) + 2;
	while (first < current && width > pen_room(&pen))
		width -= display_width(names.items[first++]) + 2;
	for (size_t i = first; i < names.len; i++) {
		bool chosen = !strcmp(names.items[i], request->event);
		int from = pen.x;

		pen_printf(&pen, chosen ? STYLE_SORTED : STYLE_PLAIN, chosen ? "[%s]" : " %s ",
			   names.items[i]);
		hotspot_add(&pen, from, CLICK_EVENT, i);
	}
	vec_free(&names);
}

static void draw_notes(const struct sampling_result *result, struct area *area)
{
	struct page notes = { 0 };

	if (*result->end.text)
		page_add(&notes, TONE_BAD, "%s", result->end.text);
	for (size_t i = 0; result->profile && i < result->profile->notes.len; i++)
		page_add(&notes, TONE_PLAIN, "%s", result->profile->notes.items[i]);
	struct page wrapped = page_wrap(&notes, area->width - 2, true);
	int most = result->profile ? MIN(MOST_NOTE_LINES, area->height / 4) : area->height;
	struct area block = area_take_top(area, MIN((int)wrapped.lines.len, most));

	for (int i = 0; i < block.height; i++) {
		const struct page_line *line = &wrapped.lines.items[i];
		struct pen pen = pen_in(block, i);

		pen_printf(&pen, line->tone == TONE_BAD ? STYLE_DANGER : STYLE_CAUTION, " %s",
			   line->text);
	}
	page_done(&wrapped);
	page_done(&notes);
}

static struct columns fit_columns(const struct profile *profile, int width)
{
	struct columns columns = { .profile = profile,
				   .bar = width >= WIDTH_FOR_BARS ? BAR_WIDTH : 0 };
	int room = width - SHARE_WIDTH - SAMPLES_WIDTH - (profile->has_ipc ? IPC_WIDTH : 0) -
		   columns.bar - 2;
	int widest = 0;

	for (size_t i = 0; i < profile->sampled_functions; i++)
		widest = MAX(widest, (int)strlen(profile->functions.items[i]->symbol));
	columns.symbol =
		MIN(room - MIN(room / 3, WIDEST_OBJECT), (widest / SYMBOL_STEP + 2) * SYMBOL_STEP);
	return columns;
}

static void draw_titles(const struct columns *columns, const char *what, const char *name,
			struct pen pen)
{
	pen_printf(&pen, STYLE_HEADER, "%*s%*s%*s", SHARE_WIDTH, "SHARE", columns->bar, "",
		   SAMPLES_WIDTH, "SAMPLES");
	if (columns->profile->has_ipc)
		pen_printf(&pen, STYLE_HEADER, "%*s", IPC_WIDTH, name ? "" : "IPC");
	if (name)
		pen_printf(&pen, STYLE_HEADER, "  %s %s", what, name);
	else
		pen_printf(&pen, STYLE_HEADER, "  %-*sOBJECT", MAX(columns->symbol, 0), what);
	pen_pad(&pen, STYLE_HEADER, pen_room(&pen));
}

static void draw_figures(const struct columns *columns, const struct weight *weight,
			 const char *ipc, enum style style, struct pen *pen)
{
	char text[CELL_SIZE];

	profile_share(columns->profile, weight, text);
	pen_put_right(pen, style, text, SHARE_WIDTH);
	struct pen bar = pen_take(pen, columns->bar);
	int cells = (int)(profile_percent(columns->profile, weight) * (BAR_WIDTH - 1) / 100 + 0.5);

	pen_take(&bar, 1);
	while (cells--)
		pen_put(&bar, style == STYLE_SELECTED ? style : STYLE_ACCENT, theme_glyphs()->bar);
	format_grouped(text, weight->samples);
	pen_put_right(pen, style, text, SAMPLES_WIDTH);
	if (columns->profile->has_ipc)
		pen_put_right(pen, style, ipc, IPC_WIDTH);
	pen_take(pen, 2);
}

static void draw_function(const struct columns *columns, const struct function *function,
			  bool selected, struct pen pen)
{
	enum style style = selected ? STYLE_SELECTED : STYLE_PLAIN;
	char ipc[PROFILE_CELL_SIZE];

	if (selected)
		pen_pad(&(struct pen){ pen.y, pen.x, pen.end }, style, pen_room(&pen));
	profile_ipc(&function->self, ipc);
	draw_figures(columns, &function->self, ipc, style, &pen);
	struct pen symbol = pen_take(&pen, MAX(columns->symbol - 1, 0));

	pen_put(&symbol, selected || !function->named ? style : STYLE_STRONG, function->symbol);
	pen_take(&pen, 1);
	pen_put(&pen, selected ? style : STYLE_QUIET, basename(function->object));
}

/* Static functions can share a name, so the one under the cursor is tried first. */
static size_t find_picked(const struct functions_pane *pane, const struct profile *profile)
{
	size_t count = profile->sampled_functions, cursor = MIN(pane->cursor, count - 1);

	for (size_t i = 0; pane->symbol && i < count; i++) {
		const struct function *function = profile->functions.items[(cursor + i) % count];

		if (!strcmp(function->symbol, pane->symbol) &&
		    !strcmp(function->object, pane->object))
			return (cursor + i) % count;
	}
	return cursor;
}

static void draw_list(struct functions_pane *pane, const struct columns *columns, struct area area)
{
	const struct profile *profile = columns->profile;
	size_t count = profile->sampled_functions;

	draw_titles(columns, "SYMBOL", NULL, pen_in(area_take_top(&area, 1), 0));
	size_t height = (size_t)MAX(area.height, 1);

	pane->height = area.height;
	pane->top = MIN(MIN(pane->top, pane->cursor), MAX(count, height) - height);
	pane->top = MAX(pane->top, MAX(pane->cursor + 1, height) - height);
	for (size_t i = pane->top; i < count && i < pane->top + (size_t)area.height; i++) {
		struct pen pen = pen_in(area, (int)(i - pane->top));

		draw_function(columns, profile->functions.items[i], i == pane->cursor, pen);
		hotspot_add(&(struct pen){ pen.y, pen.end, pen.end }, pen.x, CLICK_FUNCTION, i);
	}
}

static void draw_callers(const struct columns *columns, const struct function *function,
			 struct area area)
{
	struct call root = function_callers(function);
	call_lines lines = { 0 };

	draw_titles(columns, "CALLERS OF", function->symbol, pen_in(area_take_top(&area, 1), 0));
	profile_call_lines(&root, &lines);
	for (int i = 0; i < area.height && i < (int)lines.len; i++) {
		const struct call_line *line = &lines.items[i];
		const struct call *call = line->first;
		struct pen pen = pen_in(area, i);

		draw_figures(columns, &call->weight, "", STYLE_PLAIN, &pen);
		pen_take(&pen, 2 * line->indent);
		for (int step = 0; step < line->length; step++, call = call->callers.items) {
			pen_put(&pen, STYLE_ACCENT, step ? " <- " : "<- ");
			pen_put(&pen, STYLE_PLAIN, call->function->symbol);
		}
	}
	struct pen pen = pen_in(area, 0);

	if (!lines.len)
		pen_put(&pen, STYLE_QUIET,
			root.callers.len
				? " No one caller has 5% of its samples."
				: " None were found (build with -fno-omit-frame-pointer).");
	vec_free(&lines);
	call_done(&root);
}

static void draw_profile(struct functions_pane *pane, const struct profile *profile,
			 struct area area)
{
	struct columns columns = fit_columns(profile, area.width);
	struct area callers = area_take_bottom(
		&area, pane->shows_callers ? MIN(area.height * 2 / 5, MOST_CALLER_LINES) : 0);

	pane->cursor = find_picked(pane, profile);
	draw_list(pane, &columns, area);
	if (callers.height)
		draw_callers(&columns, profile->functions.items[pane->cursor], callers);
}

void functions_draw(struct functions_pane *pane, const struct shared_state *shared,
		    struct area area)
{
	const struct sampling_result *result = &shared->context->sampling;
	const struct profile *profile = result->profile;
	char headline[EVENT_NAME_SIZE + 128];

	draw_events(&pane->request, shared, pen_in(area_take_top(&area, area.height > 4), 0));
	struct pen pen = pen_in(area_take_top(&area, profile || !*result->end.text), 0);

	if (profile) {
		profile_headline(profile, headline, sizeof(headline));
		pen_printf(&pen, STYLE_PLAIN, " %s, in the last %.1f s", headline,
			   ns_to_seconds(profile->duration_ns));
	} else {
		pen_put(&pen, STYLE_QUIET, " Sampling...");
	}
	draw_notes(result, &area);
	pen = pen_in(area, 0);
	if (profile && profile->sampled_functions)
		draw_profile(pane, profile, area);
	else if (profile)
		pen_printf(&pen, STYLE_QUIET, " %s", profile_why_empty(profile));
}

void functions_draw_selected(const struct functions_pane *pane, const struct profile *profile,
			     struct pen pen)
{
	if (!profile || !profile->sampled_functions)
		return;
	const struct function *function = profile->functions.items[find_picked(pane, profile)];

	pen_take(&pen, 1);
	pen_put(&pen, STYLE_PLAIN, function->symbol);
	pen_put(&pen, STYLE_QUIET, " in ");
	pen_put(&pen, STYLE_QUIET, function->object);
}

static void pick(struct functions_pane *pane, const struct function *function)
{
	replace_string(&pane->symbol, function ? function->symbol : NULL);
	replace_string(&pane->object, function ? function->object : NULL);
}

static void choose_event(struct functions_pane *pane, const char *name)
{
	if (!strcmp(name, pane->request.event))
		return;
	text_copy(pane->request.event, sizeof(pane->request.event), name);
	pane->cursor = 0;
	pick(pane, NULL);
}

void functions_open(struct functions_pane *pane, const struct row *row)
{
	pane->row = row_key_of(row);
	pane->request.pid = row->task->info.pid;
	pane->request.tid = row->kind == ROW_THREAD ? row->task->info.tid : 0;
}

void functions_close(struct functions_pane *pane)
{
	pick(pane, NULL);
	*pane = (struct functions_pane){ 0 };
}

void functions_follow_column(struct functions_pane *pane, const struct shared_state *shared,
			     struct ref column)
{
	if (pane->plan == shared->frame->plan && ref_equal(pane->column, column))
		return;
	pane->plan = shared->frame->plan;
	pane->column = column;
	choose_event(pane, sample_choice_for(shared->frame, column,
					     shared->context->sampling.counts_cycles));
}

static struct action step_event(struct functions_pane *pane, const struct shared_state *shared,
				struct key key)
{
	event_names names = { 0 };
	size_t next = key.which;

	sample_choices(shared->frame, shared->context->sampling.counts_cycles, &names);
	for (size_t i = 0; key.code != CLICK_EVENT && i < names.len; i++)
		if (!strcmp(names.items[i], pane->request.event))
			next = i + (key.code == SPECIAL(KEY_LEFT) ? names.len - 1 : 1);
	choose_event(pane, names.items[next % MAX(names.len, 1)]);
	vec_free(&names);
	return (struct action){ ACTION_HANDLED, .unpause = true };
}

static void move_to(struct functions_pane *pane, const struct profile *profile, long line)
{
	if (!profile || !profile->sampled_functions)
		return;
	pane->cursor = MIN((size_t)MAX(line, 0), profile->sampled_functions - 1);
	pick(pane, profile->functions.items[pane->cursor]);
}

/* Callers stay in the samples when they are hidden again, so the sampler restarts only once. */
static struct action toggle_callers(struct functions_pane *pane)
{
	bool restarts = !pane->request.callers;

	pane->shows_callers = !pane->shows_callers;
	pane->request.callers = true;
	return (struct action){ ACTION_HANDLED, .unpause = restarts };
}

struct action functions_key(struct functions_pane *pane, const struct shared_state *shared,
			    struct key key)
{
	const struct profile *profile = shared->context->sampling.profile;
	int code = key.code;

	if (code == '\r' || (code == CLICK_FUNCTION && key.which == pane->cursor && pane->symbol))
		return toggle_callers(pane);
	if (code == SPECIAL(KEY_LEFT) || code == SPECIAL(KEY_RIGHT) || code == '\t' ||
	    code == CLICK_EVENT)
		return step_event(pane, shared, key);
	/* These keys do nothing here, because they would move the hidden list of threads. */
	if (code == '/' || code == 'n' || code == 'F' || code == F_KEY(3))
		return HANDLED;
	if (code == ESCAPE || code == SPECIAL(KEY_BACKSPACE))
		functions_close(pane);
	else if (code == CLICK_FUNCTION)
		move_to(pane, profile, (long)key.which);
	else if (key_movement(code, 1))
		move_to(pane, profile, (long)pane->cursor + key_movement(code, pane->height));
	else
		return IGNORED;
	return HANDLED;
}
