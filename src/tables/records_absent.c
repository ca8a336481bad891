/* Stands in for records.c in a build without jansson. */
#include "tables/records.h"

bool records_supported(struct error *error)
{
	return fail(error, "this ptop was built without jansson (install libjansson-dev, and build "
			   "it again)");
}

bool records_read(struct records *records, const struct source *source, const char *folder,
		  struct error *error)
{
	(void)records, (void)source, (void)folder;
	return records_supported(error);
}

void records_done(struct records *records)
{
	(void)records;
}
