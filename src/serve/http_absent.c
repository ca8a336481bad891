/* For a build without libevent. */
#include "serve/http.h"

const bool http_is_built = false;

bool http_serve(int listener, int pages, struct error *error)
{
	(void)listener;
	(void)pages;
	return fail(error, HTTP_MISSING);
}
