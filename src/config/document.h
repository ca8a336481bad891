/* The merged sections and keys of ini files, before their values are checked. */
#pragma once

#include <stdio.h>
#include <uthash.h>

#include "util/error.h"
#include "util/vec.h"

enum section_kind {
	SECTION_PTOP,
	SECTION_EVENTS, /* each key is kept as a section of its own, with the one key KEY_EVENTS */
	SECTION_GROUP,
	SECTION_METRIC,
	SECTION_SCREEN,
	SECTION_ALERT,
	SECTION_KINDS,
};

enum key {
	KEY_DELAY,
	KEY_SCREEN,
	KEY_MIN_CPU,
	KEY_MAX_DESCRIPTORS,
	KEY_MAX_SWITCH_COST,
	KEY_HISTORY,
	KEY_MAX_EXPORTED,
	KEY_VIEW,
	KEY_SORT,
	KEY_CPU_SORT,
	KEY_CGROUP_SORT,
	KEY_SOCKET_SORT,
	KEY_TREE, /* from here to KEY_FULL_COMMAND, each is yes or no */
	KEY_THREADS,
	KEY_KERNEL_THREADS,
	KEY_IDLE_TASKS,
	KEY_FULL_COMMAND,
	KEY_EVENTS,
	KEY_SCOPE,
	KEY_TITLE,
	KEY_FORMULA,
	KEY_DECIMALS,
	KEY_WARN,
	KEY_BAD,
	KEY_ALERT_WHEN,
	KEY_COLUMNS,
	KEY_INTERACTIVE_COLUMNS,
	KEY_CPU_COLUMNS,
	KEY_CGROUP_COLUMNS,
	KEY_THREAD_COLUMNS,
	KEY_ENABLED,
	KEY_WHEN,
	KEY_FOR,
	KEY_PROFILE,
	KEY_RUN,
	KEY_TIMEOUT,
	KEY_HELP,
	KEY_HINT,
	KEY_SAVED_OVER, /* only saved.c reads it, but it may be copied into any file */
	KEY_COUNT,
};

struct place {
	const char *file; /* one pointer for each time that a file is read */
	int line;
	bool built_in;
};

struct setting {
	char *value; /* NULL if unset */
	struct place place;
};

struct section {
	enum section_kind kind;
	char *name;
	struct place place; /* of its latest header */
	struct setting settings[KEY_COUNT];
	void *definition; /* its event, metric_def or screen_def; set by load.c */
	char *lower_case_name;
	UT_hash_handle hh;
};

struct document {
	struct section *sections[SECTION_KINDS]; /* in the order first met */
	VEC(char *) files;
};

extern const char *const section_kind_names[SECTION_KINDS + 1];

#define each_section(section, document, kind)                               \
	for (struct section *section = (document)->sections[kind]; section; \
	     section = section->hh.next)

/* Names match in any letter case. */
struct section *document_find(const struct document *document, enum section_kind kind,
			      const char *name);
struct section *document_section(struct document *document, enum section_kind kind,
				 const char *name, struct place place);
void document_remove(struct document *document, struct section *section);

const char *key_name(enum key key);
bool section_find_key(const struct section *section, const char *name, enum key *key,
		      struct error *error);
bool section_set(struct section *section, enum key key, const char *value, struct place place,
		 struct error *error);

/* Parses ini text, and merges its settings into the document. */
bool reader_merge_text(struct document *document, const char *file, const char *text, bool built_in,
		       struct error *error);

/* The same, but it skips each line that is wrong. False if there was one. */
bool reader_salvage_text(struct document *document, const char *text);

/* Writes the document as one ini file that reads back the same. */
void document_print(const struct document *document, FILE *out);
void document_done(struct document *document);

/* Puts "file:line: " before the error, and gives false. */
static inline bool fail_at(struct place place, struct error *error)
{
	return fail_within(error, "%s:%d: ", place.file, place.line);
}
