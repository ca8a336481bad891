/* What the parts of the screen share. */
#pragma once

#include "tui/tui.h"
#include "tui/widgets/menu.h"
#include "tui/widgets/pager.h"
#include "tui/widgets/table.h"
#include "view/trends.h"

enum tab {
	TAB_TASKS,
	TAB_CPUS,
	TAB_CGROUPS,
	TAB_COUNTERS,
	TAB_COUNT
};

enum mode {
	BROWSING,
	TYPING_SEARCH,
	TYPING_FILTER,
	TYPING_DELAY,
	TYPING_TIME,
	CHOOSING_SORT,
	CHOOSING_USER,
	CHOOSING_SIGNAL,
	CONFIRMING_SIGNAL,
	READING_PAGE,
};

/* Clicks are turned into keys. These stand for what has no key. */
enum {
	CLICK_TAB = 0x200000,
	CLICK_SCREEN,
	CLICK_CPU,
	CLICK_SORT,
	CLICK_TIMELINE,
	CLICK_EVENT,
	CLICK_FUNCTION,
};

/* A key of ncurses's own, kept apart from characters. */
#define SPECIAL(key) (0x110000 + (key))
#define ESCAPE 27
#define CONTROL(letter) ((letter)&0x1f)

struct hotspot {
	int y, x, end;
	int key;
	size_t which;
};

/* Taken when the menu opens, so that a row moving under the cursor changes nothing. */
struct signal_target {
	pid_t pid;
	uint64_t start_ns;
	char name[TASK_NAME_SIZE];
	int number;
	const char *signal_name;
};

struct tui {
	const struct tui_context *context;
	const struct frame *frame;
	struct trends trends;
	struct trends live_trends; /* set aside while the past is shown */
	int timeline_width;
	enum tab tab;
	enum mode mode;
	struct table tables[TAB_COUNTERS];
	row_key inspected; /* 0 outside the drill-down */
	struct table detail;
	size_t first_counter; /* the drill-down's list of counters scrolls */
	struct functions_pane functions;
	bool paused;
	char input[FILTER_SIZE];
	char search[FILTER_SIZE];
	bool search_failed;
	struct menu menu;
	struct page page;
	const char *page_title;
	struct pager pager, counters_pager;
	struct signal_target signal;
	char message[sizeof(struct error) + 64];
	bool message_is_error;
	VEC(struct hotspot) hotspots;
};

static inline enum showing showing(const struct tui *tui)
{
	return tui->context->timeline.showing;
}

/* The table of the current tab; and the one that the cursor keys move in. */
const struct table *tab_table(const struct tui *tui);
struct table *active_table(struct tui *tui);
void add_hotspot(struct tui *tui, const struct pen *pen, int from, int key, size_t which);

/* Each takes the lines that it uses from the top or the bottom of the area. */
void header_draw_title(struct tui *tui, struct area *area);
void header_draw_figures(struct tui *tui, struct area *area);
void header_draw_tabs(struct tui *tui, struct area *area);
void meters_draw(struct tui *tui, struct area *area, int most_lines);
void timeline_draw(struct tui *tui, struct area *area);
void footer_draw(struct tui *tui, struct area *area);

void detail_draw(struct tui *tui, struct area area);
void functions_draw(struct tui *tui, struct area area);
struct page help_page(const struct tui *tui);

/* Keys while rows are shown, and while a prompt or a menu is open. */
struct request browse_key(struct tui *tui, int key, size_t which);
struct request timeline_key(struct tui *tui, int key, size_t which); /* or REQUEST_NONE */
struct request dialog_key(struct tui *tui, int key);
void dialog_open(struct tui *tui, enum mode mode);
void search_step(struct tui *tui, int direction);
void sort_by(struct tui *tui, struct ref column);

static inline bool functions_are_open(const struct tui *tui)
{
	return tui->functions.wish.pid;
}

/* On the process or thread under the drill-down's cursor. */
void functions_open(struct tui *tui);
void functions_close(struct tui *tui);

/* Follows the selected column, and closes the pane with the drill-down. */
void functions_follow(struct tui *tui);

/* False if the pane is closed, or the key is not one of its own. */
bool functions_key(struct tui *tui, int key, size_t which);

/* NULL if there is none. */
const struct function *functions_selected(const struct tui *tui);

/* How far a key moves a cursor in a list with that many lines to a page; 0 if it does not. */
long key_movement(int key, int page);
