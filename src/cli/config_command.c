/* ptop config */
#include "cli/cli.h"
#include "config/alerts.h"
#include "config/builtin.h"
#include "config/config.h"

static const char usage[] =
	"Usage: ptop config [--default | --check] [--config FILE]\n"
	"\n"
	"Print the configuration in force: the built-in one, with /etc/ptop.ini,\n"
	"$XDG_CONFIG_HOME/ptop/ptop.ini and FILE laid over it.\n"
	"\n"
	"  --default      print the built-in ptop.ini, with its comments\n"
	"  --check        only check the files\n"
	"  --config FILE  a further file\n";

static int show(const char *path, bool check_only)
{
	struct error error;
	struct config *config = config_load(path, &error);

	if (!config || (check_only && !alerts_check_programs(config, &error))) {
		config_free(config);
		return report(&error, EXIT_USAGE);
	}
	config_print_warnings(config);
	if (check_only) {
		puts("The configuration is valid.");
	} else {
		puts("; The configuration in force.");
		document_print(&config->document, stdout);
	}
	config_free(config);
	return finish_output(stdout, "standard output", EXIT_SUCCESS);
}

int run_config(int argc, char **argv)
{
	static const struct option options[] = {
		{ "default", no_argument, NULL, 'D' },
		{ "check", no_argument, NULL, 'C' },
		{ "config", required_argument, NULL, 'c' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	bool built_in = false, check_only = false, help = false;
	const char *path = NULL;
	struct error error;

	for (int option; (option = next_option(argc, argv, "h", options, &error)) != -1;) {
		if (option == '?')
			return report(&error, EXIT_USAGE);
		built_in |= option == 'D';
		check_only |= option == 'C';
		help |= option == 'h';
		path = option == 'c' ? optarg : path;
	}
	if (optind < argc)
		error_set(&error, "unexpected \"%s\" (name a file with --config FILE)",
			  argv[optind]);
	else if (built_in && check_only)
		error_set(&error, "--default and --check cannot be combined (choose one)");
	if (optind < argc || (built_in && check_only))
		return report(&error, EXIT_USAGE);
	if (help || built_in)
		return print_text(help ? usage : builtin_files[0].text);
	return show(path, check_only);
}
