#include "util/message.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/ioctl.h>

#include "util/utf8.h"

int report(const struct error *error, int status)
{
	fputs("ptop: ", stderr);
	display_print(stderr, error->text);
	fputc('\n', stderr);
	return status;
}

int output_width(void)
{
	struct winsize size;

	return !ioctl(fileno(stdout), TIOCGWINSZ, &size) && size.ws_col ? size.ws_col : INT_MAX;
}

int output_height(void)
{
	struct winsize size;

	return !ioctl(fileno(stdout), TIOCGWINSZ, &size) && size.ws_row ? size.ws_row : INT_MAX;
}

int finish_output(FILE *out, const char *name, int status)
{
	struct error error;

	if ((!fflush(out) && !ferror(out)) || errno == EPIPE || errno == EINTR)
		return status;
	error_set(&error, "cannot write to %s: %s", name, strerror(errno));
	return report(&error, EXIT_FAILURE);
}
