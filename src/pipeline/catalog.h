/* The screens, and everything that can be a column, with its meaning and whether it counts here. */
#pragma once

#include "model/plan.h"

enum column_state {
	COLUMN_UNTRIED,
	COLUMN_WORKS,
	COLUMN_OTHER_VIEW, /* this kind of row lacks it */
	COLUMN_UNRELIABLE,
	COLUMN_DENIED,
	COLUMN_NOT_SUPPORTED,
	COLUMN_UNKNOWN, /* a saved name that means nothing here */
};

struct catalog_entry {
	char *name, *title, *meaning;
	const char *kind; /* as "field", "metric" or "tracepoint" */
	enum column_state states[COLUMN_LISTS];
};

typedef VEC(struct catalog_entry *) catalog_entries;

struct catalog_screen {
	const char *name;
	const char *help; /* may be NULL */
	bool is_saved;    /* Setup has changed it, or made it */
	bool is_made;
};

struct catalog;
struct collector;
struct config;

struct catalog *catalog_new(const struct config *config, struct collector *collector);
void catalog_free(struct catalog *catalog);

/* Never NULL: a name that is not listed, such as cycles:u, gets an entry of its own. */
struct catalog_entry *catalog_find(struct catalog *catalog, const char *name);

/* Lists the entries that have every word somewhere. Those that have them in their name lead. */
void catalog_search(struct catalog *catalog, const char *text, catalog_entries *found);

/* Tries the entry's events the first time that it is asked about one of the COLUMN_LISTS. */
enum column_state catalog_state(struct catalog *catalog, struct catalog_entry *entry,
				unsigned list);

size_t catalog_screens(const struct catalog *catalog);
struct catalog_screen catalog_screen(const struct catalog *catalog, size_t screen);

/* One of a screen's COLUMN_LISTS, as it is now. The caller frees the vector. */
catalog_entries catalog_columns(struct catalog *catalog, size_t screen, unsigned list);
