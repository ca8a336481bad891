#include "cli/cli.h"

#include <string.h>

#include "util/suggest.h"
#include "util/text.h"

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

int print_text(const char *text)
{
	fputs(text, stdout);
	return finish_output(stdout, "standard output", EXIT_SUCCESS);
}
