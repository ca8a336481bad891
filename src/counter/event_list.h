/* Splits a list such as "{cycles,instructions}:u,cpu/event=1,umask=2/" into its names. */
#pragma once

#include "counter/event.h"

struct event_list_item {
	char name[EVENT_NAME_SIZE];
	char group_modifiers[16];
	bool starts_group; /* a name outside braces is a group of its own */
};

struct event_list {
	const char *at;
	const char *closing_brace; /* of the group that `at` is in */
};

/* 1 for an item, 0 at the end, -1 for an error. */
int event_list_next(struct event_list *list, struct event_list_item *item, struct error *error);
