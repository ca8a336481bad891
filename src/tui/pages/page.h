/* What the controller needs from a page. page_list.h has the table of pages. */
#pragma once

#include "tui/widgets/footer.h"

/* One page can be open at each level, and the highest is the one that is shown. */
enum page_level {
	LEVEL_TAB,         /* is drawn below the meters and the line of tabs */
	LEVEL_MEMBERS,     /* lists what a CPU or a sum holds, below the title line */
	LEVEL_DRILL_DOWN,  /* is drawn below the title line too */
	LEVEL_TOPDOWN,     /* is drawn there too, and leaves no table to the keys */
	LEVEL_PROFILE,     /* is drawn there too, over a tab or a drill-down */
	LEVEL_FULL_SCREEN, /* has no header */
	LEVEL_COUNT,
};

/* What a page is opened for. */
struct page_subject {
	const struct row *row;
	enum opening opening;
	const char *event;
	/* The controller sets these. The table is that of the page below, or else the tab's. */
	const struct shared_state *shared;
	const struct table *table;
	/* These are for the reader, which takes ownership of the text. */
	const char *title;
	struct page text;
	bool from_end;
};

/* What a page tells the controller about itself. Only `buttons` is required. */
struct page_status {
	const struct button *buttons;
	struct table
		*table;    /* The controller relists it, frees it, and gives it the common keys. */
	row_key inspected; /* This row's history is kept even while it is idle. */
	const struct sampling_request *sampling;
	const struct topdown_request *topdown;
};

/*
 * `state` is the page's own, and starts as `state_size` zero bytes. A page needs `draw`, and
 * either `buttons` or `status`. The other functions may be NULL.
 */
struct page_ops {
	const char *tab_name;
	enum page_level level;
	size_t state_size;
	const struct button *buttons;
	/* Returns whether a tab is worth offering. Without this function it always is. */
	bool (*is_of_use)(const struct frame *frame);
	/* A tab gets the command line's options once, at the start. */
	void (*init)(void *state, const struct view_options *options);
	void (*open)(void *state, const struct page_subject *subject);
	/* Frees what the state holds, when the page closes. A tab keeps its state until the end. */
	void (*done)(void *state);
	struct page_status (*status)(void *state);
	/* Returns a descriptor that is readable when the page should be drawn again, or -1. */
	int (*wait_fd)(void *state);
	/* Runs for an open page after each frame and each key, once its table is relisted. */
	struct action (*update)(void *state, const struct shared_state *shared);
	struct action (*key)(void *state, const struct shared_state *shared, struct key key);
	void (*draw)(void *state, const struct shared_state *shared, struct area area);
	/* Returns whether it took a line from the bottom of `area`, in place of the verdict. */
	bool (*draw_footer)(void *state, const struct shared_state *shared, struct area *area);
	/* Returns a line to show above the tabs, which may be empty. */
	const char *(*notice)(const struct shared_state *shared);
};

#define PAGE_DECLARATION(id, ops) extern const struct page_ops ops;
EACH_PAGE(PAGE_DECLARATION)
