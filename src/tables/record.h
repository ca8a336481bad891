/* Turns one object of perf's JSON files into an event or a metric. */
#pragma once

#include "tables/records.h"

struct record;

/* Gives the text under a key, or NULL. It lasts as long as the records do. */
typedef const char *record_field(const struct record *record, const char *key);

struct record {
	record_field *field;
	const void *object;
	const struct record *standard; /* the one that its ArchStdEvent names, or NULL */
	struct records *records;
};

/* Adds nothing for an object that is neither, such as a count of counters. */
bool record_add(const struct record *record, struct error *error);

/* Sorts the events, and works out what the metrics say of each other and of the events. */
void records_link(struct records *records);

/* Takes over the text, and gives it back. */
const char *records_keep(struct records *records, char *text);
