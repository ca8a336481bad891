/* The commands. Each takes its own arguments, and gives the exit status. */
#pragma once

#include <getopt.h>

#include "pipeline/options.h"
#include "util/message.h"

int run_stat(int argc, char **argv);
int run_compare(int argc, char **argv);
int run_profile(int argc, char **argv);
int run_monitor(int argc, char **argv);
int run_record(int argc, char **argv);
int run_replay(int argc, char **argv);
int run_serve(int argc, char **argv);
int run_config(int argc, char **argv);
int run_doctor(int argc, char **argv);
int run_list(int argc, char **argv);
int run_tables(int argc, char **argv);

/* getopt_long, but a wrong option gives '?' and an error in ptop's own words. */
int next_option(int argc, char **argv, const char *letters, const struct option *options,
		struct error *error);

/* Prints help or the like on standard output, and gives the status to exit with. */
int print_text(const char *text);

extern const char monitor_usage[];

/* Parses the arguments, and runs the command unless they are wrong or ask for help. */
int options_run(enum command kind, const char *usage, int (*run)(struct options *options), int argc,
		char **argv);

/* Where keys come from, or -1 if there can be no screen. */
int open_keyboard(void);
