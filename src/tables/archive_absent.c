/* Stands in for archive.c in a build without libarchive. */
#include "tables/source.h"

bool source_read_archive(struct source *source, const char *path, const char *architecture,
			 source_progress *progress, void *context, struct error *error)
{
	(void)source, (void)path, (void)architecture, (void)progress, (void)context;
	return fail(error, "this ptop was built without libarchive (unpack the archive, and name "
			   "the folder)");
}
