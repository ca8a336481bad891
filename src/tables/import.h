/* Keeps this CPU's part of perf's pmu-events, for counter/tables.h to read. */
#pragma once

#include "counter/cpu_id.h"
#include "tables/source.h"

/* The text of one file of tables, and the id that it is to be named for. */
struct import_part {
	char cpu_id[CPU_ID_SIZE], file_id[CPU_ID_SIZE];
	char *text;
	size_t size;
};

/* Reads a CPU's tables from a source that is open. The caller frees the part's text. */
bool import_read_part(struct import_part *part, struct source *source, const char *cpu_id,
		      const char *origin, struct error *error);

/*
 * Writes nothing unless all of the source's tables for this machine are sound. Root becomes the
 * user whose folder it writes in, for good.
 */
bool import_tables(const char *path, source_progress *progress, void *context, struct error *error);
