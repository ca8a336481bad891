/* Setup has three panes: the screens, the columns of one of them, and all that could be added. */
#include <sys/param.h>

#include "pipeline/catalog.h"
#include "tui/pages/page.h"
#include "tui/widgets/dialog.h"
#include "util/text.h"
#include "util/utf8.h"

#define NAME_SIZE 33
#define DETAIL_LINES 4
#define STATE_WIDTH 8
#define TITLE_WIDTH 13
#define LEAST_NAME_WIDTH 20

enum pane {
	PANE_SCREENS,
	PANE_COLUMNS,
	PANE_CHOICES,
	PANE_COUNT,
	VIEW_TABS =
		PANE_COUNT, /* a click's `which` is its line times CLICK_KINDS, plus one of these */
	CLICK_KINDS,
};

struct cursor {
	size_t line, top;
};

struct setup {
	enum pane pane;
	struct cursor cursors[PANE_COUNT];
	int height;    /* of the panes, as last drawn */
	unsigned list; /* which of the screen's COLUMN_LISTS is shown */
	char search[FILTER_SIZE];
	catalog_entries found;
	bool moving;     /* the arrow keys take the column along */
	bool confirming; /* the next F9 deletes or resets the screen */
	bool naming;     /* the name of a new screen is being typed */
	bool chosen;     /* the user has been at a screen, so it is shown afterwards */
	char name[NAME_SIZE];
	char *columns; /* for the latest request */
	char message[160];
};

static const char *const list_names[COLUMN_LISTS] = {
	[SCOPE_TASK] = "Tasks",
	[SCOPE_CPU] = "CPUs",
	[COLUMNS_OF_CGROUPS] = "Cgroups",
	[COLUMNS_OF_THREADS] = "Threads",
};

static const struct {
	const char *mark, *sentence;
} states[] = {
	[COLUMN_WORKS] = { "yes", "It counts here." },
	[COLUMN_OTHER_VIEW] = { "no rows", "This view's rows lack it. F6 goes to another view." },
	[COLUMN_UNRELIABLE] = { "unsure", "Its counter opens, but has not shown that it counts." },
	[COLUMN_DENIED] = { "denied", "You may not count it. `ptop doctor` has the fix." },
	[COLUMN_NOT_SUPPORTED] = { "n/a", "This machine has no counter for it." },
	[COLUMN_UNKNOWN] = { "unknown", "It is left out." },
};

static struct catalog *catalog_of(const struct shared_state *shared)
{
	return shared->context->catalog;
}

static struct catalog_screen screen_of(const struct setup *setup, const struct catalog *catalog)
{
	return catalog_screen(catalog, setup->cursors[PANE_SCREENS].line);
}

static catalog_entries columns_of(const struct setup *setup, struct catalog *catalog)
{
	return catalog_columns(catalog, setup->cursors[PANE_SCREENS].line, setup->list);
}

static size_t lines_in(const struct setup *setup, struct catalog *catalog, enum pane pane)
{
	if (pane != PANE_COLUMNS)
		return pane == PANE_SCREENS ? catalog_screens(catalog) : setup->found.len;
	catalog_entries columns = columns_of(setup, catalog);
	size_t count = columns.len;

	vec_free(&columns);
	return count;
}

/* New columns go after the cursor, and after CPU% even a narrow terminal has room for them. */
static void place_column_cursor(struct setup *setup, struct catalog *catalog)
{
	catalog_entries columns = columns_of(setup, catalog);

	setup->cursors[PANE_COLUMNS] = (struct cursor){ 0 };
	for (size_t i = 0; i < columns.len; i++)
		if (text_iequal(columns.items[i]->name, "cpu"))
			setup->cursors[PANE_COLUMNS].line = i;
	vec_free(&columns);
}

static void setup_open(void *state, const struct page_subject *subject)
{
	struct setup *setup = state;
	const struct view_options *view = &subject->table->options;
	const struct tui_context *context = subject->shared->context;
	struct catalog *catalog = context->catalog;

	setup->pane = PANE_COLUMNS;
	setup->list = view->scope == SCOPE_CPU ? SCOPE_CPU
		      : view->cgroups          ? COLUMNS_OF_CGROUPS
		      : view->process_id       ? COLUMNS_OF_THREADS
					       : SCOPE_TASK;
	for (size_t i = 0; i < catalog_screens(catalog); i++)
		if (!strcmp(catalog_screen(catalog, i).name,
			    context->screens.items[context->screen]))
			setup->cursors[PANE_SCREENS].line = i;
	place_column_cursor(setup, catalog);
	catalog_search(catalog, "", &setup->found);
}

static void setup_done(void *state)
{
	struct setup *setup = state;

	vec_free(&setup->found);
	free(setup->columns);
}

static struct action ask(enum setup_step step, const char *screen)
{
	return action_request((struct request){ REQUEST_SETUP, .setup = { step, screen } });
}

/* Frees the columns. */
static struct action ask_for_columns(struct setup *setup, const char *screen, unsigned list,
				     catalog_entries *columns)
{
	struct action action = ask(SETUP_COLUMNS, screen);

	replace_string(&setup->columns, "");
	vec_each(column, columns) {
		char *before = setup->columns;

		setup->columns = xasprintf("%s%s%s", before, *before ? ", " : "", (*column)->name);
		free(before);
	}
	vec_free(columns);
	setup->chosen = true;
	action.request.setup.list = list;
	action.request.setup.columns = setup->columns;
	return action;
}

static struct action change_columns(struct setup *setup, const struct catalog *catalog,
				    catalog_entries *columns)
{
	return ask_for_columns(setup, screen_of(setup, catalog).name, setup->list, columns);
}

static struct action add_column(struct setup *setup, struct catalog *catalog)
{
	if (!setup->found.len)
		return HANDLED;
	struct catalog_entry *entry = setup->found.items[setup->cursors[PANE_CHOICES].line];
	size_t *line = &setup->cursors[PANE_COLUMNS].line;

	if (catalog_state(catalog, entry, setup->list) == COLUMN_OTHER_VIEW)
		return action_say(states[COLUMN_OTHER_VIEW].sentence);
	catalog_entries columns = columns_of(setup, catalog);

	for (size_t i = 0; i < columns.len; i++) {
		if (columns.items[i] == entry) {
			*line = i;
			vec_free(&columns);
			return action_say("The screen has that column already.");
		}
	}
	*line = MIN(*line + 1, columns.len);
	/* The command takes the rest of the line, so it stays last. */
	if (*line && *line == columns.len &&
	    (!strcmp(columns.items[*line - 1]->name, "command") ||
	     !strcmp(columns.items[*line - 1]->name, "cmdline")))
		--*line;
	vec_push(&columns);
	for (size_t i = columns.len - 1; i > *line; i--)
		columns.items[i] = columns.items[i - 1];
	columns.items[*line] = entry;
	return change_columns(setup, catalog, &columns);
}

static struct action remove_column(struct setup *setup, struct catalog *catalog)
{
	catalog_entries columns = columns_of(setup, catalog);
	size_t *line = &setup->cursors[PANE_COLUMNS].line;

	setup->moving = false;
	if (columns.len <= 1) {
		vec_free(&columns);
		return action_say("A view needs a column. Add another one first.");
	}
	columns.len--;
	for (size_t i = *line; i < columns.len; i++)
		columns.items[i] = columns.items[i + 1];
	*line = MIN(*line, columns.len - 1);
	return change_columns(setup, catalog, &columns);
}

static size_t moved(size_t line, long lines, size_t count)
{
	return (size_t)MAX(MIN((long)line + lines, (long)count - 1), 0);
}

static struct action move_column(struct setup *setup, struct catalog *catalog, long lines)
{
	catalog_entries columns = columns_of(setup, catalog);
	size_t *line = &setup->cursors[PANE_COLUMNS].line, goal = moved(*line, lines, columns.len);

	if (goal == *line || !columns.len) {
		vec_free(&columns);
		return HANDLED;
	}
	while (*line != goal) {
		size_t next = goal > *line ? *line + 1 : *line - 1;
		struct catalog_entry *other = columns.items[next];

		columns.items[next] = columns.items[*line];
		columns.items[*line] = other;
		*line = next;
	}
	return change_columns(setup, catalog, &columns);
}

static struct action move_cursor(struct setup *setup, struct catalog *catalog, long lines)
{
	size_t *line = &setup->cursors[setup->pane].line;

	if (setup->moving)
		return move_column(setup, catalog, lines);
	*line = moved(*line, lines, lines_in(setup, catalog, setup->pane));
	if (setup->pane == PANE_SCREENS) {
		setup->chosen = true;
		place_column_cursor(setup, catalog);
	}
	return HANDLED;
}

static const char *fault_of_name(const char *name, const struct catalog *catalog)
{
	bool taken = text_iequal(name, "auto") || text_iequal(name, "events");

	if (!*name)
		return "Type a name for the screen.";
	for (const char *at = name; *at; at++)
		if (!is_alnum(*at) && !strchr("-_.", *at) && !(*at & 0x80))
			return "Use only letters, digits, and - _ . in the name.";
	for (size_t i = 0; i < catalog_screens(catalog); i++)
		taken |= text_iequal(name, catalog_screen(catalog, i).name);
	return taken ? "That name is taken. Type another." : NULL;
}

/* A new screen starts with the tasks' columns of the one under the cursor. */
static struct action naming_key(struct setup *setup, struct catalog *catalog, int code)
{
	setup->naming = code != ESCAPE;
	dialog_edit(setup->name, sizeof(setup->name), code);
	if (code != '\r')
		return HANDLED;
	const char *fault = fault_of_name(setup->name, catalog);

	if (fault)
		return action_say(fault);
	setup->naming = false;
	setup->list = SCOPE_TASK;
	setup->pane = PANE_COLUMNS;
	place_column_cursor(setup, catalog);
	catalog_entries columns = columns_of(setup, catalog);

	setup->cursors[PANE_SCREENS].line = catalog_screens(catalog);
	return ask_for_columns(setup, setup->name, SCOPE_TASK, &columns);
}

static struct action reset_screen(struct setup *setup, const struct catalog *catalog, bool sure)
{
	struct catalog_screen screen = screen_of(setup, catalog);

	if (!screen.is_saved)
		return action_say(
			"This screen is as the configuration has it. Only one that was made here can be deleted.");
	setup->confirming = !sure;
	setup->chosen |= sure;
	if (sure && screen.is_made)
		setup->cursors[PANE_SCREENS].line = 0;
	if (sure)
		return ask(SETUP_RESET, screen.name);
	snprintf(setup->message, sizeof(setup->message), "Press F9 again to %s \"%s\"%s.",
		 screen.is_made ? "delete" : "give", screen.name,
		 screen.is_made ? "" : " its configured columns back");
	return action_say(setup->message);
}

static void show_list(struct setup *setup, struct catalog *catalog, unsigned list)
{
	setup->list = list % COLUMN_LISTS;
	setup->moving = false;
	place_column_cursor(setup, catalog);
}

static void focus(struct setup *setup, enum pane pane)
{
	setup->moving &= pane == setup->pane;
	setup->pane = pane;
}

static void edit_search(struct setup *setup, struct catalog *catalog, int code)
{
	size_t before = strlen(setup->search);

	dialog_edit(setup->search, sizeof(setup->search), code);
	if (strlen(setup->search) == before)
		return;
	focus(setup, PANE_CHOICES);
	setup->cursors[PANE_CHOICES] = (struct cursor){ 0 };
	catalog_search(catalog, setup->search, &setup->found);
}

static struct action enter(struct setup *setup, struct catalog *catalog)
{
	if (setup->pane == PANE_CHOICES)
		return add_column(setup, catalog);
	setup->moving = setup->pane == PANE_COLUMNS && !setup->moving;
	setup->pane = PANE_COLUMNS;
	return HANDLED;
}

/* The first click selects a line, and a click on the selected line acts as Enter does. */
static struct action click(struct setup *setup, struct catalog *catalog, size_t which)
{
	size_t line = which / CLICK_KINDS;
	enum pane pane = (enum pane)(which % CLICK_KINDS);

	if (pane == VIEW_TABS) {
		show_list(setup, catalog, (unsigned)line);
		return HANDLED;
	}
	if (pane == setup->pane && line == setup->cursors[pane].line)
		return enter(setup, catalog);
	focus(setup, pane);
	struct action action =
		move_cursor(setup, catalog, (long)line - (long)setup->cursors[pane].line);

	setup->moving = false;
	return action;
}

static struct action leave(const struct setup *setup, const struct catalog *catalog)
{
	return ask(SETUP_CLOSE, setup->chosen ? screen_of(setup, catalog).name : NULL);
}

/* Keys that are characters mean these only while no search is being typed. */
static int key_for_character(const struct setup *setup, int code)
{
	if (setup->pane == PANE_CHOICES)
		return code;
	switch (code) {
	case 'q':
		return F_KEY(10);
	case '/':
		return F_KEY(3);
	case '[':
	case '-':
		return F_KEY(7);
	case ']':
	case '+':
		return F_KEY(8);
	default:
		return code;
	}
}

static void keep_cursors_in_range(struct setup *setup, struct catalog *catalog)
{
	/* The screens come first, since the columns are those of the screen under the cursor. */
	for (enum pane pane = 0; pane < PANE_COUNT; pane++)
		setup->cursors[pane].line =
			moved(setup->cursors[pane].line, 0, lines_in(setup, catalog, pane));
}

static struct action setup_key(void *state, const struct shared_state *shared, struct key key)
{
	struct setup *setup = state;
	struct catalog *catalog = catalog_of(shared);
	bool sure = setup->confirming;
	int code = key_for_character(setup, key.code);

	setup->confirming = false;
	keep_cursors_in_range(setup, catalog);
	if (setup->naming)
		return naming_key(setup, catalog, key.code);
	switch (code) {
	case ESCAPE:
		if (!setup->moving && !*setup->search && !sure)
			return leave(setup, catalog);
		if (!setup->moving && !sure)
			edit_search(setup, catalog, CONTROL('u'));
		setup->moving = false;
		break;
	case F_KEY(2):
	case F_KEY(10):
		return leave(setup, catalog);
	case '\r':
		return enter(setup, catalog);
	case CLICK_SETUP:
		return click(setup, catalog, key.which);
	case '\t':
	case SPECIAL(KEY_BTAB):
		focus(setup, (setup->pane + (code == '\t' ? 1 : PANE_COUNT - 1)) % PANE_COUNT);
		break;
	case SPECIAL(KEY_LEFT):
	case SPECIAL(KEY_RIGHT):
		focus(setup, (enum pane)moved(setup->pane, code == SPECIAL(KEY_LEFT) ? -1 : 1,
					      PANE_COUNT));
		break;
	case F_KEY(3):
		edit_search(setup, catalog, CONTROL('u'));
		focus(setup, PANE_CHOICES);
		break;
	case F_KEY(5):
		setup->naming = true;
		setup->moving = false;
		*setup->name = '\0';
		break;
	case F_KEY(6):
		show_list(setup, catalog, setup->list + 1);
		break;
	case F_KEY(7):
	case F_KEY(8):
		return setup->pane == PANE_SCREENS
			       ? HANDLED
			       : move_column(setup, catalog, code == F_KEY(7) ? -1 : 1);
	case F_KEY(9):
	case SPECIAL(KEY_DC):
		return setup->pane == PANE_SCREENS   ? reset_screen(setup, catalog, sure)
		       : setup->pane == PANE_COLUMNS ? remove_column(setup, catalog)
						     : HANDLED;
	case CONTROL('l'):
		return IGNORED;
	default:
		if (key_movement(code, 1))
			return move_cursor(setup, catalog, key_movement(code, setup->height));
		edit_search(setup, catalog, code);
	}
	return HANDLED;
}

static void draw_title(const struct setup *setup, struct pen pen)
{
	pen_put(&pen, STYLE_HEADER, " Setup   Columns of the view: ");
	for (unsigned list = 0; list < COLUMN_LISTS; list++) {
		int from = pen.x;

		pen_printf(&pen, list == setup->list ? STYLE_SORTED : STYLE_HEADER, " %s ",
			   list_names[list]);
		hotspot_add(&pen, from, CLICK_SETUP, list * CLICK_KINDS + VIEW_TABS);
	}
	pen_pad(&pen, STYLE_HEADER, pen_room(&pen));
}

static void put_cell(struct pen *pen, enum style style, const char *text, int width)
{
	if (width <= 0)
		return;
	struct pen cell = pen_take(pen, width);
	struct pen words = pen_take(&cell, width - 1);

	pen_put(&words, style, text);
	pen_pad(&words, style, pen_room(&words));
	pen_pad(&cell, style, 1);
}

/* Starts a line of a pane, and gives its style. */
static enum style start_line(const struct setup *setup, enum pane pane, size_t line,
			     struct pen *pen, bool is_quiet)
{
	bool at_cursor = line == setup->cursors[pane].line;
	enum style style = !at_cursor            ? (is_quiet ? STYLE_QUIET : STYLE_PLAIN)
			   : pane != setup->pane ? STYLE_STRONG
			   : setup->moving       ? STYLE_WARN_CELL
						 : STYLE_SELECTED;

	hotspot_add(&(struct pen){ pen->y, pen->end, pen->end }, pen->x, CLICK_SETUP,
		    line * CLICK_KINDS + pane);
	pen_put(pen, style, at_cursor ? theme_glyphs()->right : " ");
	return style;
}

/* Scrolls a pane to its cursor, and gives the end of the lines that it shows. */
static size_t scroll_to_cursor(struct cursor *cursor, size_t count, int lines)
{
	size_t height = (size_t)MAX(lines, 1);

	cursor->top = MIN(MIN(cursor->top, cursor->line), MAX(count, height) - height);
	cursor->top = MAX(cursor->top, MAX(cursor->line + 1, height) - height);
	return MIN(count, cursor->top + (size_t)MAX(lines, 0));
}

static void draw_screens(struct setup *setup, const struct catalog *catalog, struct area area)
{
	struct cursor *cursor = &setup->cursors[PANE_SCREENS];
	size_t end = scroll_to_cursor(cursor, catalog_screens(catalog), area.height);

	for (size_t i = cursor->top; i < end; i++) {
		struct catalog_screen screen = catalog_screen(catalog, i);
		struct pen pen = pen_in(area, (int)(i - cursor->top));
		enum style style = start_line(setup, PANE_SCREENS, i, &pen, false);

		pen_printf(&pen, style, "%s%s", screen.name, screen.is_saved ? "*" : "");
		pen_pad(&pen, style, pen_room(&pen));
	}
}

static void draw_columns(struct setup *setup, struct catalog *catalog,
			 const catalog_entries *columns, struct area area)
{
	struct cursor *cursor = &setup->cursors[PANE_COLUMNS];
	size_t end = scroll_to_cursor(cursor, columns->len, area.height);

	for (size_t i = cursor->top; i < end; i++) {
		struct catalog_entry *entry = columns->items[i];
		struct pen pen = pen_in(area, (int)(i - cursor->top));
		enum column_state state = catalog_state(catalog, entry, setup->list);
		enum style style = start_line(setup, PANE_COLUMNS, i, &pen, state != COLUMN_WORKS);
		const char *mark = state == COLUMN_WORKS ? "" : states[state].mark;

		put_cell(&pen, style, entry->title, pen_room(&pen) - (int)strlen(mark));
		pen_put(&pen, style, mark);
	}
}

static int title_width(struct area area)
{
	return area.width > LEAST_NAME_WIDTH + TITLE_WIDTH + STATE_WIDTH ? TITLE_WIDTH : 0;
}

static int name_width(struct area area)
{
	return MIN(area.width - 1 - STATE_WIDTH - title_width(area),
		   MAX(LEAST_NAME_WIDTH, area.width / 4));
}

static void draw_choices(struct setup *setup, struct catalog *catalog, struct area area)
{
	struct cursor *cursor = &setup->cursors[PANE_CHOICES];
	size_t end = scroll_to_cursor(cursor, setup->found.len, area.height);
	struct pen first = pen_in(area, 0);

	if (!setup->found.len)
		pen_put(&first, STYLE_QUIET, " Nothing matches.");
	for (size_t i = cursor->top; i < end; i++) {
		struct catalog_entry *entry = setup->found.items[i];
		struct pen pen = pen_in(area, (int)(i - cursor->top));
		enum column_state state = catalog_state(catalog, entry, setup->list);
		enum style style = start_line(setup, PANE_CHOICES, i, &pen, state != COLUMN_WORKS);
		bool titled = strcmp(entry->title, entry->name) != 0;

		put_cell(&pen, style, entry->name,
			 name_width(area) + (titled ? 0 : title_width(area)));
		if (titled)
			put_cell(&pen, style, entry->title, title_width(area));
		put_cell(&pen, style, states[state].mark, STATE_WIDTH);
		pen_printf(&pen, style, "%.*s",
			   pen_room(&pen) < TITLE_WIDTH
				   ? 0
				   : (int)display_wrap(entry->meaning, pen_room(&pen)),
			   entry->meaning);
		pen_pad(&pen, style, pen_room(&pen));
	}
}

static enum style heading_style(const struct setup *setup, enum pane pane)
{
	return setup->pane == pane ? STYLE_SORTED : STYLE_HEADER;
}

static void draw_headings(const struct setup *setup, const struct area *panes, struct area lines)
{
	struct pen pen = pen_in(lines, 0), second = pen_in(lines, 1);
	struct area choices = panes[PANE_CHOICES];
	enum style style = heading_style(setup, PANE_CHOICES);

	pen_take(&pen, choices.x - pen.x);
	pen_put(&pen, STYLE_PLAIN, " Search: ");
	pen_put(&pen, *setup->search ? STYLE_STRONG : STYLE_QUIET,
		*setup->search ? setup->search : "type a name or a word");
	pen_printf(&pen, STYLE_QUIET, "  (%zu)", setup->found.len);
	hotspot_add(&pen, choices.x, F_KEY(3), 0);
	put_cell(&second, heading_style(setup, PANE_SCREENS), " SCREEN", panes[PANE_SCREENS].width);
	pen_take(&second, 1);
	put_cell(&second, heading_style(setup, PANE_COLUMNS), " ITS COLUMNS",
		 panes[PANE_COLUMNS].width);
	pen_take(&second, 1);
	put_cell(&second, style, " ADD", name_width(choices) + 1);
	put_cell(&second, style, "TITLE", title_width(choices));
	put_cell(&second, style, "COUNTS", STATE_WIDTH);
	pen_put(&second, style, pen_room(&second) < TITLE_WIDTH ? "" : "MEANING");
	pen_pad(&second, style, pen_room(&second));
}

static void describe_screen(struct page *text, struct catalog_screen screen)
{
	page_add(text, TONE_HEADING, "[screen %s]%s", screen.name,
		 screen.is_made    ? " was made here."
		 : screen.is_saved ? " was changed here."
				   : "");
	if (screen.help)
		page_add(text, TONE_PLAIN, "%s", screen.help);
	page_add(text, TONE_QUIET,
		 "Changes are saved at once. They apply only to the live screen.");
}

static void describe_entry(struct page *text, struct catalog *catalog, struct catalog_entry *entry,
			   unsigned list)
{
	page_add(text, TONE_HEADING, "%s: the %s \"%s\" in ptop.ini. %s", entry->title, entry->kind,
		 entry->name, states[catalog_state(catalog, entry, list)].sentence);
	page_add(text, TONE_PLAIN, "%s", entry->meaning);
}

static void draw_detail(const struct setup *setup, struct catalog *catalog,
			const catalog_entries *columns, struct area area)
{
	const catalog_entries *entries = setup->pane == PANE_COLUMNS ? columns : &setup->found;
	struct pen rule = pen_in(area_take_top(&area, 1), 0);
	struct page text = { 0 };

	for (int cells = pen_room(&rule); cells > 0; cells--)
		pen_put(&rule, STYLE_QUIET, theme_glyphs()->edge);
	if (setup->naming)
		page_add(&text, TONE_HEADING, "Name of the new screen: %s_", setup->name);
	else if (setup->pane == PANE_SCREENS)
		describe_screen(&text, screen_of(setup, catalog));
	else if (entries->len)
		describe_entry(&text, catalog, entries->items[setup->cursors[setup->pane].line],
			       setup->list);
	struct page wrapped = page_wrap(&text, area.width - 2, true);

	for (int i = 0; i < area.height && (size_t)i < wrapped.lines.len; i++) {
		const struct page_line *line = &wrapped.lines.items[i];
		struct pen pen = pen_in(area, i);

		pen_printf(&pen,
			   line->tone == TONE_HEADING ? STYLE_STRONG
			   : line->tone == TONE_QUIET ? STYLE_QUIET
						      : STYLE_PLAIN,
			   " %s", line->text);
	}
	page_done(&wrapped);
	page_done(&text);
}

static void setup_draw(void *state, const struct shared_state *shared, struct area area)
{
	struct setup *setup = state;
	struct catalog *catalog = catalog_of(shared);

	keep_cursors_in_range(setup, catalog);
	catalog_entries columns = columns_of(setup, catalog);

	draw_title(setup, pen_in(area_take_top(&area, 1), 0));
	draw_detail(setup, catalog, &columns,
		    area_take_bottom(&area, MIN(DETAIL_LINES + 1, area.height / 3 + 1)));
	struct area headings = area_take_top(&area, 2);
	struct area panes[PANE_COUNT] = { area, area, area };

	panes[PANE_SCREENS].width = MIN(area.width / 6, 18);
	panes[PANE_COLUMNS].x = area.x + panes[PANE_SCREENS].width + 1;
	panes[PANE_COLUMNS].width = MIN(area.width / 4, 28);
	panes[PANE_CHOICES].x = panes[PANE_COLUMNS].x + panes[PANE_COLUMNS].width + 1;
	panes[PANE_CHOICES].width = MAX(area.x + area.width - panes[PANE_CHOICES].x, 0);
	setup->height = area.height;
	draw_headings(setup, panes, headings);
	draw_screens(setup, catalog, panes[PANE_SCREENS]);
	draw_columns(setup, catalog, &columns, panes[PANE_COLUMNS]);
	draw_choices(setup, catalog, panes[PANE_CHOICES]);
	vec_free(&columns);
}

static struct page_status setup_status(void *state)
{
	static const struct button buttons[PANE_COUNT + 1][8] = {
		[PANE_SCREENS] = { { "F3", "Search", F_KEY(3), 50 },
				   { "F5", "New screen", F_KEY(5), 0 },
				   { "F6", "View", F_KEY(6), 60 },
				   { "F9", "Delete or reset", F_KEY(9), 40 },
				   { "F10", "Done", F_KEY(10), 0 } },
		[PANE_COLUMNS] = { { "F3", "Search", F_KEY(3), 50 },
				   { "F5", "New screen", F_KEY(5), 60 },
				   { "F6", "View", F_KEY(6), 70 },
				   { "F7", "Up", F_KEY(7), 40 },
				   { "F8", "Down", F_KEY(8), 40 },
				   { "F9", "Remove", F_KEY(9), 0 },
				   { "F10", "Done", F_KEY(10), 0 } },
		[PANE_CHOICES] = { { "Enter", "Add", '\r', 0 },
				   { "F3", "New search", F_KEY(3), 50 },
				   { "F5", "New screen", F_KEY(5), 60 },
				   { "F6", "View", F_KEY(6), 70 },
				   { "F7", "Up", F_KEY(7), 75 },
				   { "F8", "Down", F_KEY(8), 75 },
				   { "F10", "Done", F_KEY(10), 0 } },
		[PANE_COUNT] = { { "Enter", "Make it", '\r', 0 }, { "Esc", "Cancel", ESCAPE, 0 } },
	};
	const struct setup *setup = state;

	return (struct page_status){ .buttons = buttons[setup->naming ? PANE_COUNT : setup->pane] };
}

const struct page_ops setup_page = {
	.level = LEVEL_FULL_SCREEN,
	.state_size = sizeof(struct setup),
	.open = setup_open,
	.done = setup_done,
	.status = setup_status,
	.key = setup_key,
	.draw = setup_draw,
};
