/* The Functions pane: it chooses what to sample, and says what the samples are of. */
#include "tui/pages/functions.h"

#include <sys/param.h>

#include "tui/pages/alerts.h"
#include "tui/widgets/functions_pane.h"
#include "tui/widgets/profile_heading.h"
#include "util/clock.h"
#include "util/text.h"
#include "util/utf8.h"
#include "view/profile_text.h"
#include "view/sample_choice.h"
#include "view/sample_target.h"

#define WIDEST_TITLE 40

struct functions {
	struct sampling_request request;
	row_key row;     /* what is sampled; 0 for something that has no row */
	row_key process; /* The page closes when this ends. */
	/* It shows only that row. Its sort column chooses the event. */
	struct table table;
	struct ref column;
	const struct plan *plan; /* The event was last chosen for that column of this plan. */
	char before_waits[EVENT_NAME_SIZE]; /* the event to go back to from off-cpu */
	char located[EVENT_NAME_SIZE]; /* the event of the top-down node that it was opened for */
	bool shows_all_notes;
	uint64_t profile_number; /* of the profile that the pane has */
	struct functions_pane pane;
};

#define BACK                             \
	{                                \
		"Esc", "Back", ESCAPE, 0 \
	}
#define SOURCE                             \
	{                                  \
		"Enter", "Source", '\r', 0 \
	}
#define LAST_BUTTONS                                                                               \
	{ "/", "Search", '/', 56 }, { "Tab", "Event", '\t', 76 }, { "w", "Waits", 'w', 111 },      \
		{ "K", "Kernel", 'K', 120 }, { "Z", "Freeze", 'Z', 94 }, { "s", "Save", 's', 80 }, \
		{ "F1", "Help", F_KEY(1), 64 }, { "F10", "Quit", F_KEY(10), 103 },                 \
	{                                                                                          \
		0                                                                                  \
	}

static const struct button list_buttons[] = { BACK,
					      SOURCE,
					      { "f", "Flame", 'f', 0 },
					      { "t", "Tree", 't', 37 },
					      { "T", "Sort", 'T', 44 },
					      LAST_BUTTONS };
static const struct button flame_buttons[] = { BACK,
					       SOURCE,
					       { "z", "Zoom", 'z', 0 },
					       { "l", "List", 'l', 37 },
					       { "t", "Tree", 't', 44 },
					       LAST_BUTTONS };
static const struct button tree_buttons[] = { BACK,
					      SOURCE,
					      { "z", "Go to", 'z', 0 },
					      { "l", "List", 'l', 37 },
					      { "f", "Flame", 'f', 46 },
					      LAST_BUTTONS };
static const struct button source_buttons[] = {
	BACK,
	{ "Enter", "Source/Instructions", '\r', 0 },
	{ "n", "Next hottest", 'n', 50 },
	{ "Z", "Freeze", 'Z', 59 },
	{ "F1", "Help", F_KEY(1), 67 },
	{ "F10", "Quit", F_KEY(10), 76 },
	{ 0 },
};
static const struct button search_buttons[] = {
	{ "Enter", "Done", '\r', 0 },
	{ "F3", "Next", F_KEY(3), 0 },
	{ "Esc", "Cancel", ESCAPE, 0 },
	{ 0 },
};

struct action functions_action(const struct shared_state *shared, const struct row *row,
			       enum opening opening)
{
	struct sample_source_request source;

	if (showing(shared) != SHOWING_LIVE)
		return kept_profile_action(shared, row);
	const char *refusal = row ? sample_target_of(shared->frame, row, &source) : NULL;

	if (refusal)
		return action_say(refusal);
	return (struct action){ ACTION_OPEN, .page = PAGE_FUNCTIONS, .row = row, .opening = opening,
				.unpause = true };
}

/* A new number makes the screen's caller start sampling afresh. */
static struct action resample(struct functions *page)
{
	static uint64_t last_number;

	page->request.number = ++last_number;
	functions_start_afresh(&page->pane);
	return (struct action){ ACTION_HANDLED, .unpause = true };
}

static struct action choose_event(struct functions *page, const char *name)
{
	struct sample_source_request *source = &page->request.source;

	if (!strcmp(name, source->sampling.name))
		return HANDLED;
	if (!source->off_cpu)
		text_copy(page->before_waits, sizeof(page->before_waits), source->sampling.name);
	text_copy(source->sampling.name, sizeof(source->sampling.name), name);
	source->off_cpu = !strcmp(name, OFF_CPU_CHOICE);
	return resample(page);
}

static void name_target(struct sampling_request *request, const struct row *row)
{
	const struct sample_source_request *source = &request->source;
	char *title = request->title;
	size_t size = sizeof(request->title);

	if (source->target == SAMPLE_MACHINE)
		text_copy(title, size, "the whole machine");
	else if (source->target == SAMPLE_CPU)
		snprintf(title, size, "CPU %d", source->cpu);
	else if (source->target == SAMPLE_CGROUP)
		snprintf(title, size, "cgroup %.100s",
			 source->cgroup + excess(strlen(source->cgroup), 100));
	else if (row && row->task)
		snprintf(title, size, "%s%d %s", source->tid ? "thread " : "",
			 source->tid ? source->tid : source->pid, row->task->info.name);
	else if (row)
		snprintf(title, size, "%.80s (%zu process%s)", row->sum->label + row->sum->name_at,
			 source->other_pid_count + 1, source->other_pid_count ? "es" : "");
}

static void functions_open(void *state, const struct page_subject *subject)
{
	struct functions *page = state;
	struct sample_source_request *source = &page->request.source;
	const struct shared_state *shared = subject->shared;
	const struct table *table = subject->table;
	const struct row *row = subject->row;
	struct view_options *options = &page->table.options;

	*options = table->options;
	memset(&options->collapsed, 0, sizeof(options->collapsed));
	/* A closed branch stays closed, so that the row above the functions is their sum. */
	if (row && row->descendants)
		*vec_push(&options->collapsed) = row_key_of(row);
	*options->filter = '\0';
	options->hide_idle = false;
	/* Until a drill-down's threads are sorted, the tab's column chooses the event. */
	if (!*options->sort && refs_hold(&table->listing.columns, shared->tab_sort))
		table_sort_by(&page->table, plan_name_of(shared->frame->plan, shared->tab_sort));
	if (row) {
		sample_target_of(shared->frame, row, source);
		page->row = row_key_of(row);
	} else {
		source->target = subject->opening == OPENING_MACHINE || !*options->cgroup
					 ? SAMPLE_MACHINE
					 : SAMPLE_CGROUP;
		text_copy(source->cgroup, sizeof(source->cgroup), options->cgroup);
	}
	if (row && row->task)
		page->process =
			row_key_of(&(struct row){ ROW_PROCESS, .task = row->task->process });
	name_target(&page->request, row);
	if (subject->opening == OPENING_WAITS)
		choose_event(page, OFF_CPU_CHOICE);
	if (subject->event) {
		text_copy(page->located, sizeof(page->located), subject->event);
		choose_event(page, page->located);
	}
}

static void list_events(const struct functions *page, const struct shared_state *shared,
			event_names *names)
{
	if (*page->located)
		*vec_push(names) = page->located;
	sample_choices(shared->frame, shared->context->sampling.counts_cycles, names);
}

static void functions_close(void *state)
{
	functions_done(&((struct functions *)state)->pane);
}

static struct page_status functions_status(void *state)
{
	static const struct button *const buttons[] = {
		[VIEW_LIST] = list_buttons,
		[VIEW_FLAME] = flame_buttons,
		[VIEW_TREE] = tree_buttons,
	};
	struct functions *page = state;
	const struct functions_pane *pane = &page->pane;

	return (struct page_status){
		.buttons = pane->typing              ? search_buttons
			   : pane->source.annotation ? source_buttons
						     : buttons[pane->view],
		.table = *page->request.title ? &page->table : NULL,
		.inspected = page->process ? page->process : page->row,
		.sampling = &page->request,
	};
}

static int functions_wait_fd(void *state)
{
	return functions_fd(&((struct functions *)state)->pane);
}

static bool row_is_listed(const struct functions *page)
{
	return table_row(&page->table) && row_key_of(table_row(&page->table)) == page->row;
}

/* The first column is only noted if the page was opened for waits. A node's event stays chosen. */
static void follow_column(struct functions *page, const struct shared_state *shared)
{
	struct ref column = page->table.listing.sort;
	bool keeps_event = (!page->plan && page->request.number) || *page->located;

	if (page->plan == shared->frame->plan && ref_equal(page->column, column))
		return;
	page->plan = shared->frame->plan;
	page->column = column;
	if (!keeps_event)
		choose_event(page, sample_choice_for(shared->frame, column,
						     shared->context->sampling.counts_cycles));
}

static bool can_add_descendants(const struct functions *page)
{
	const struct sample_source_request *source = &page->request.source;

	return source->target == SAMPLE_TASKS && !source->tid;
}

static struct action functions_update(void *state, const struct shared_state *shared)
{
	struct functions *page = state;
	const struct listing *listing = &page->table.listing;

	if (showing(shared) != SHOWING_LIVE)
		return (struct action){ .kind = ACTION_CLOSE };
	if (page->process && !frame_find(shared->frame, page->process))
		return (struct action){ ACTION_CLOSE, .message = "That process has ended." };
	for (size_t i = 0; i < listing->lines.len; i++)
		if (row_key_of(listing->lines.items[i].row) == page->row)
			table_select(&page->table, i);
	follow_column(page, shared);
	return HANDLED;
}

/* Returns the result of this page's request, which is empty until the caller has seen that. */
static const struct sampling_result *take_result(struct functions *page,
						 const struct shared_state *shared)
{
	static const struct sampling_result none;
	const struct sampling_result *result = &shared->context->sampling;

	if (result->request_number != page->request.number)
		return &none;
	if (result->profile_number != page->profile_number)
		functions_set_profile(&page->pane, result->profile);
	page->profile_number = result->profile_number;
	return result;
}

static struct action step_event(struct functions *page, const struct shared_state *shared,
				struct key key)
{
	bool backward = key.code == SPECIAL(KEY_LEFT) || key.code == SPECIAL(KEY_BTAB);
	event_names names = { 0 };
	size_t next = key.which;

	list_events(page, shared, &names);
	for (size_t i = 0; key.code != CLICK_EVENT && i < names.len; i++)
		if (!strcmp(names.items[i], page->request.source.sampling.name))
			next = i + (backward ? names.len - 1 : 1);
	struct action action = choose_event(page, names.items[next % MAX(names.len, 1)]);

	vec_free(&names);
	return action;
}

static struct action toggle_waits(struct functions *page, const struct shared_state *shared)
{
	char event[EVENT_NAME_SIZE] = OFF_CPU_CHOICE;

	if (page->request.source.off_cpu)
		text_copy(event, sizeof(event),
			  *page->before_waits
				  ? page->before_waits
				  : sample_choice_for(shared->frame, (struct ref){ REF_NONE },
						      shared->context->sampling.counts_cycles));
	return choose_event(page, event);
}

static struct action functions_page_key(void *state, const struct shared_state *shared,
					struct key key)
{
	struct functions *page = state;

	take_result(page, shared);
	struct action action = functions_key(&page->pane, key);

	if (action.kind != ACTION_IGNORED)
		return action;
	switch (key.code) {
	case ESCAPE:
	case SPECIAL(KEY_BACKSPACE):
		return (struct action){ .kind = ACTION_CLOSE };
	case '\t':
	case SPECIAL(KEY_BTAB):
	case SPECIAL(KEY_LEFT):
	case SPECIAL(KEY_RIGHT):
	case CLICK_EVENT:
		return step_event(page, shared, key);
	case 'w':
	case 'W':
		return toggle_waits(page, shared);
	case 'c':
		if (!can_add_descendants(page))
			return action_say("Only a process has descendants to add.");
		page->request.source.descendants = !page->request.source.descendants;
		return resample(page);
	case 's':
		if (!page->pane.profile)
			return action_say("There are no samples to save.");
		return action_request((struct request){ .kind = REQUEST_SAVE_PROFILE });
	case 'm':
		page->shows_all_notes = !page->shows_all_notes;
		return HANDLED;
	case 'a':
	case 'k':
	case F_KEY(7):
	case F_KEY(8):
	case F_KEY(9):
		return row_is_listed(page) ? IGNORED : action_say("Select a process first.");
	/* These keys would act on the hidden rows of the table. */
	case 'x':
	case 'n':
	case 'F':
		return HANDLED;
	default:
		return key_movement(key.code, 1) ? HANDLED : IGNORED;
	}
}

static void draw_events(const struct functions *page, const struct shared_state *shared,
			struct pen pen)
{
	const char *event = page->request.source.sampling.name;
	event_names names = { 0 };
	size_t first = 0, current = 0;
	int width = 0;

	list_events(page, shared, &names);
	for (size_t i = 0; i < names.len; i++)
		current = strcmp(names.items[i], event) ? current : i;
	/* The first events are left out until the chosen one fits on the line. */
	for (size_t i = 0; i <= current; i++)
		width += display_width(names.items[i]) + 2;
	while (first < current && width > pen_room(&pen))
		width -= display_width(names.items[first++]) + 2;
	for (size_t i = first; i < names.len; i++) {
		bool chosen = !strcmp(names.items[i], event);
		int from = pen.x;

		pen_printf(&pen, chosen ? STYLE_SORTED : STYLE_PLAIN, chosen ? "[%s]" : " %s ",
			   names.items[i]);
		hotspot_add(&pen, from, CLICK_EVENT, i);
	}
	vec_free(&names);
}

static void draw_title(const struct functions *page, const struct shared_state *shared,
		       struct pen pen)
{
	const struct sampling_request *request = &page->request;
	struct pen title = pen;

	title.end = MIN(title.end, title.x + MAX(pen_room(&pen) * 2 / 3, WIDEST_TITLE));
	pen_printf(&title, STYLE_STRONG, " Functions of %s%s", request->title,
		   request->source.descendants ? " and its descendants" : "");
	pen_take(&pen, title.x - pen.x + 2);
	draw_events(page, shared, pen);
}

static void list_notes(const struct functions *page, const struct sampling_result *result,
		       struct page *notes)
{
	const struct profile *profile = result->profile;

	if (*result->end.text)
		page_add(notes, TONE_BAD, "%s", result->end.text);
	if (profile && profile->descendants_cpus > 0)
		page_add(
			notes, TONE_PLAIN,
			"Its descendants ran more than it did (%.0f%% of a CPU). Press c to add them.",
			100 * profile->descendants_cpus);
	/* The source has a note of its own on what is missing there. */
	for (size_t i = 0; profile && !page->pane.source.annotation && i < profile->notes.len; i++)
		page_add(notes, TONE_PLAIN, "%s", profile->notes.items[i]);
}

static void draw_notes(const struct functions *page, const struct sampling_result *result,
		       struct area *area)
{
	struct page notes = { 0 };

	list_notes(page, result, &notes);
	profile_draw_notes(&notes, !page->pane.profile || page->shows_all_notes, area);
	page_done(&notes);
}

static void draw_why_empty(const struct profile *profile, struct pen pen)
{
	pen_printf(&pen, STYLE_QUIET, " %s", profile_why_empty(profile));
	if (profile->status == PTOP_IDLE && !profile->off_cpu)
		pen_put(&pen, STYLE_QUIET, " Press w to see where it waits.");
}

static void functions_page_draw(void *state, const struct shared_state *shared, struct area area)
{
	struct functions *page = state;
	const struct sampling_result *result = take_result(page, shared);

	page->table.rows_area = (struct area){ 0 };
	if (row_is_listed(page) && area.height > 12) {
		page->table.cursor_is_away = true; /* The screen's only cursor is the pane's. */
		table_draw(&page->table, shared->frame, area_take_top(&area, 2));
		page->table.cursor_is_away = false;
	}
	area_take_top(&area, area.height > 24);
	draw_title(page, shared, pen_in(area_take_top(&area, area.height > 4), 0));
	profile_draw_headline(
		result->profile,
		pen_in(area_take_top(&area, result->profile || !*result->end.text), 0));
	draw_notes(page, result, &area);
	if (page->pane.profile)
		functions_draw(&page->pane, area);
	else if (result->profile)
		draw_why_empty(result->profile, pen_in(area, 0));
}

static bool functions_page_draw_footer(void *state, const struct shared_state *shared,
				       struct area *area)
{
	struct functions *page = state;

	take_result(page, shared);
	if (page->pane.typing || (area->height > 8 && !page->pane.source.annotation))
		functions_draw_footer(&page->pane, pen_in(area_take_bottom(area, 1), 0));
	return true;
}

const struct page_ops functions_page = {
	.level = LEVEL_PROFILE,
	.state_size = sizeof(struct functions),
	.open = functions_open,
	.done = functions_close,
	.status = functions_status,
	.wait_fd = functions_wait_fd,
	.update = functions_update,
	.key = functions_page_key,
	.draw = functions_page_draw,
	.draw_footer = functions_page_draw_footer,
};
