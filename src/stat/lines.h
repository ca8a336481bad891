/* Turns a finished tally into lines of results, in perf's order. */
#pragma once

#include "stat/options.h"
#include "stat/tally.h"

#define LINE_NAME_SIZE (EVENT_NAME_SIZE + 8)

const char *lines_unit_of(const struct event *event);

/* As it was typed, with perf's "u" where permission left only user mode. */
void lines_name_counter(const struct inherit_setup *setup, size_t counter,
			char name[LINE_NAME_SIZE]);

/* `with_heading` asks for the names of the columns, where the layout has any. */
void lines_print(const struct tally *tally, const struct stat_options *options,
		 const struct perf_layout *layout, bool with_heading);
