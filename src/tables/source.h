/* One architecture's files of perf's pmu-events, from a folder or an archive. */
#pragma once

#include "util/error.h"
#include "util/vec.h"

#define SOURCE_MAPFILE "mapfile.csv"
#define SOURCE_MAX_FILE_BYTES (16U << 20)
#define SOURCE_MAX_BYTES (256U << 20)
#define SOURCE_MAX_FILES 10000U

struct source_file {
	char *path;
	char *text; /* with a NUL after it */
	size_t size;
};

/* An archive can be read only in order, so all of its files that may be needed are kept. */
struct source {
	VEC(struct source_file) files;
	size_t bytes;
	char *root; /* the folder that holds the mapfile, with its final slash */
	bool on_disk;
};

/* Told how much of an archive has been read, from 0 to 100. */
typedef void source_progress(int percent, void *context);

/* `architecture` is "x86" or "arm64". Call source_done afterwards, whatever the result. */
bool source_open(struct source *source, const char *path, const char *architecture,
		 source_progress *progress, void *context, struct error *error);
void source_done(struct source *source);

/* Makes sure that `files` has those of a folder below the root. */
bool source_load_folder(struct source *source, const char *folder, struct error *error);

/* The file's name if it lies directly in that folder below the root, and otherwise NULL. */
const char *source_name_in(const struct source *source, const struct source_file *file,
			   const char *folder);

/* Whether a file of this name could be needed. */
bool source_wants(const char *name);

/* Takes over the text, even if the source has grown too large. */
bool source_add(struct source *source, const char *path, char *text, size_t size,
		struct error *error);

/* Adds the wanted files that have a folder named for the architecture in their path. */
bool source_read_archive(struct source *source, const char *path, const char *architecture,
			 source_progress *progress, void *context, struct error *error);
