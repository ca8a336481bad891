/* Other columns over a recording's counters, from this machine's configuration. */
#pragma once

#include "config/config.h"
#include "store/recording.h"

struct replan {
	const char *config; /* a further file, or NULL */
	bool reconfigured;  /* the recorded screen is to be taken from the configuration too */
	char *screen;       /* NULL: the recorded one */
	const char *sort;   /* a column to add if the screen lacks it; may be empty */
};

/* Leaves NULL in `plan` where the recorded one will do. */
bool replan_make(const struct replan *replan, const struct recorded_tick *recorded,
		 struct plan **plan, struct error *error);

/* Appends the other screens that the recorded events allow. */
void replan_list_screens(const struct replan *replan, const struct recorded_tick *recorded,
			 string_list *names);
