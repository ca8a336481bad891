/* Parsers for the values of settings, which options use too. */
#pragma once

#include "config/config.h"

bool parse_delay(const char *text, double *seconds, struct error *error);
bool parse_percent(const char *text, double *percent, struct error *error);
bool parse_whole(const char *text, long least, long most, long *number, struct error *error);
bool parse_size(const char *text, size_t *size, struct error *error);
bool parse_threshold(const char *text, struct threshold *threshold, struct error *error);
bool parse_switch(const char *text, bool *on, struct error *error);
bool parse_scopes(const char *text, unsigned *scopes, struct error *error);

/* Splits a list at commas, except those inside an event such as cpu/event=1,umask=2/. */
bool parse_list(const char *text, string_list *names, struct error *error);

/* Returns a copy without any quotes, for lists whose items are quoted. The caller frees it. */
char *without_quotes(const char *text);

/* Whether a value turns its setting off. */
bool means_none(const char *text);

/* Gives the column of a value such as "-cpu", or NULL for "auto". */
const char *parse_order(const char *text, bool *reversed);

/* The values of the key `view`, and then NULL. */
extern const char *const view_names[];

/* Checks a key of [ptop] that takes one of a few words. Any other key passes. */
bool check_choice_setting(enum key key, const char *text, struct error *error);

/* A copy of a list with commas where it has only spaces or tabs. The caller frees it. */
char *with_commas(const char *text);
