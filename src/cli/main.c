#include <locale.h>
#include <stdlib.h>
#include <string.h>

#include "cli/cli.h"
#include "process/descriptors.h"
#include "process/privilege.h"
#include "util/suggest.h"

#define NEEDS_MONITOR (NEEDS_COUNTERS | NEEDS_BPF)

struct subcommand {
	const char *name;
	int (*run)(int argc, char **argv);
	unsigned needs; /* It keeps only the capabilities for these. */
};

static const struct subcommand monitor = { "", run_monitor,
					   NEEDS_MONITOR | NEEDS_SYMBOLS | NEEDS_COMMAND |
						   NEEDS_SCHEDULING | NEEDS_SAVING };

static const struct subcommand commands[] = {
	{ "stat", run_stat, NEEDS_COUNTERS | NEEDS_COMMAND },
	{ "compare", run_compare, NEEDS_COUNTERS | NEEDS_SYMBOLS | NEEDS_COMMAND },
	{ "profile", run_profile, NEEDS_COUNTERS | NEEDS_SYMBOLS | NEEDS_COMMAND },
	{ "config", run_config, NEEDS_NOTHING },
	{ "record", run_record, NEEDS_MONITOR | NEEDS_SYMBOLS | NEEDS_COMMAND },
	{ "replay", run_replay, NEEDS_SAVING },
	{ "doctor", run_doctor, NEEDS_MONITOR | NEEDS_COMMAND },
	{ "list", run_list, NEEDS_COUNTERS },
	{ "tables", run_tables, NEEDS_OTHER_USER },
	{ "serve", run_serve, NEEDS_MONITOR | NEEDS_SYMBOLS | NEEDS_SERVER },
};

static int run(const struct subcommand *command, int argc, char **argv)
{
	struct error error;

	if (!privilege_check_ids(&error) || !privilege_keep(command->needs, &error))
		return report(&error, EXIT_FAILURE);
	/* Only the encoding is taken, so that numbers read and print the same in every locale. */
	setlocale(LC_CTYPE, "");
	return command->run(argc, argv);
}

int main(int argc, char **argv)
{
	privilege_hide_environment();
	descriptors_fill_standard();
	static char help_flag[] = "--help";

	/* As in perf, `help` or `help COMMAND` prints the usage, and `top` is the live view. */
	if (argc > 1 && !strcmp(argv[1], "help")) {
		argc = argc > 2 ? 3 : 2;
		argv[1] = argv[argc - 1];
		argv[argc - 1] = help_flag;
		argv[argc] = NULL;
	}
	if (argc < 2 || argv[1][0] == '-')
		return run(&monitor, argc, argv);
	if (!strcmp(argv[1], "top"))
		return run(&monitor, argc - 1, argv + 1);
	struct suggestion suggestion = suggest_for(argv[1]);
	struct error error;

	for (size_t i = 0; i < ARRAY_LEN(commands); i++) {
		if (!strcmp(argv[1], commands[i].name))
			return run(&commands[i], argc - 1, argv + 1);
		suggest_consider(&suggestion, commands[i].name);
	}
	suggest_error(&suggestion, "command", "to watch a program, put -- before it; see --help",
		      &error);
	return report(&error, EXIT_USAGE);
}
