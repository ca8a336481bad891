#include <locale.h>
#include <string.h>

#include "cli/cli.h"
#include "process/descriptors.h"
#include "process/privilege.h"
#include "util/suggest.h"

static const struct {
	const char *name;
	int (*run)(int argc, char **argv);
} commands[] = {
	{ "stat", run_stat },     { "profile", run_profile }, { "config", run_config },
	{ "record", run_record }, { "replay", run_replay },   { "doctor", run_doctor },
	{ "list", run_list },     { "serve", run_serve },
};

int main(int argc, char **argv)
{
	privilege_hide_environment();
	descriptors_fill_standard();
	/* Only the encoding: numbers read and print the same in every locale. */
	setlocale(LC_CTYPE, "");
	if (argc < 2 || argv[1][0] == '-')
		return run_monitor(argc, argv);
	struct suggestion suggestion = suggest_for(argv[1]);
	struct error error;

	for (size_t i = 0; i < ARRAY_LEN(commands); i++) {
		if (!strcmp(argv[1], commands[i].name))
			return commands[i].run(argc - 1, argv + 1);
		suggest_consider(&suggestion, commands[i].name);
	}
	suggest_error(&suggestion, "command", "to watch a program, put -- before it; see --help",
		      &error);
	return report(&error, EXIT_USAGE);
}
