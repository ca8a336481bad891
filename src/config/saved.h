/* The settings that the live screen remembers, which are laid over the configuration. */
#pragma once

#include "config/config.h"

/* A setting that has changed here, and that the file does not have yet. */
struct saved_change {
	enum section_kind kind;
	char *name;
	enum key key;
	char *value; /* NULL removes it */
	char *over;  /* stands for what the configuration said; empty if it said nothing */
};

struct saved {
	char *path; /* NULL if there is no home */
	struct document document;
	VEC(struct saved_change) unwritten;
	bool damaged;
	struct error notice; /* what the user should be told, or empty */
};

/* Never fails. Each file that --config names has saved settings of its own. */
void saved_load(struct saved *saved, const char *config_path);
void saved_done(struct saved *saved);

/*
 * Forgets each setting that the configuration has changed since it was saved, and lays the others
 * over it, in place of any that were there.
 */
void saved_apply(struct saved *saved, struct config *config);

/* The value in force of a key of [ptop], saved or configured. NULL if it has neither. */
const char *saved_setting(const struct saved *saved, const struct config *config, enum key key);
void saved_set(struct saved *saved, const struct config *config, enum key key, const char *value);

/* `list` is one of the COLUMN_LISTS. NULL `columns` go back to the configuration's. */
void saved_set_columns(struct saved *saved, const struct config *config, const char *screen,
		       unsigned list, const char *columns);
const char *saved_columns(const struct saved *saved, const char *screen, unsigned list);

/* Merges the changes into the file as it is now. If that fails, they are kept for the next call. */
bool saved_write(struct saved *saved, struct error *error);
