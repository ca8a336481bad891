#include "cli/cli.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>

#include "util/suggest.h"
#include "util/text.h"
#include "util/utf8.h"

int report(const struct error *error, int status)
{
	fputs("ptop: ", stderr);
	display_print(stderr, error->text);
	fputc('\n', stderr);
	return status;
}

int next_option(int argc, char **argv, const char *letters, const struct option *options,
		struct error *error)
{
	char all_letters[64];
	const char *argument = argv[optind];

	snprintf(all_letters, sizeof(all_letters), "+:%s", letters);
	opterr = 0;
	int option = getopt_long(argc, argv, all_letters, options, NULL);

	if (option != '?' && option != ':')
		return option;
	char typed[SUGGEST_MAX_LENGTH] = { '-', (char)optopt };

	if (text_after(argument, "--"))
		snprintf(typed, sizeof(typed), "%.*s", (int)strcspn(argument, "="), argument);
	struct suggestion suggestion = suggest_for(typed);

	for (; typed[1] == '-' && options->name; options++) {
		char name[SUGGEST_MAX_LENGTH];

		snprintf(name, sizeof(name), "--%s", options->name);
		suggest_consider(&suggestion, name);
	}
	if (option == ':')
		error_set(error, "option %s needs a value (see --help)", typed);
	else if (!strcmp(suggestion.best, typed))
		error_set(error, "option %s takes no value", typed);
	else
		suggest_error(&suggestion, "option", "see --help", error);
	return '?';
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
