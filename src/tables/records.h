/* Reads the JSON files of one CPU model's folder. */
#pragma once

#include "counter/tables.h"
#include "tables/source.h"

struct records {
	struct tables tables; /* in which an empty PMU means the cores' */
	VEC(char *) texts;    /* which the tables point to */
	size_t bytes;         /* of those texts */
};

/* Fails at once if JSON cannot be read here, so that nobody waits for an archive in vain. */
bool records_supported(struct error *error);

/* Call records_done afterwards, whatever the result. */
bool records_read(struct records *records, const struct source *source, const char *folder,
		  struct error *error);
void records_done(struct records *records);
