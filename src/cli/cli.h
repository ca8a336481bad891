/* The commands. Each takes its own arguments, and gives the exit status. */
#pragma once

#include <getopt.h>
#include <stdio.h>

#include "util/error.h"

enum {
	EXIT_USAGE = 2
};

int run_stat(int argc, char **argv);
int run_profile(int argc, char **argv);
int run_monitor(int argc, char **argv);
int run_record(int argc, char **argv);
int run_replay(int argc, char **argv);
int run_serve(int argc, char **argv);
int run_config(int argc, char **argv);
int run_doctor(int argc, char **argv);
int run_list(int argc, char **argv);

/* Prints the error, which may quote untrusted text, and gives `status`. */
int report(const struct error *error, int status);

/* getopt_long, but a wrong option gives '?' and an error in ptop's own words. */
int next_option(int argc, char **argv, const char *letters, const struct option *options,
		struct error *error);

/* The width to wrap prose to: the terminal's, or with none, wide enough for grep. */
int output_width(void);
int output_height(void);

/* Flushes, and gives the status to exit with: a closed pipe is no failure, a full disk is. */
int finish_output(FILE *out, const char *name, int status);
