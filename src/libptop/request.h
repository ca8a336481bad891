/* The checks that groups and samplers share. */
#pragma once

#include "counter/event_list.h"

#define MAX_STRUCT_SIZE 4096

/* Copies a struct from an older or newer header. False if it sets a member that is unknown here. */
bool copy_sized(void *ours, size_t our_size, const void *theirs, size_t their_size);

/* `flags` choose the privilege levels, unless the name does. */
bool parse_name(struct event *event, const struct event_list_item *item, uint32_t flags);
