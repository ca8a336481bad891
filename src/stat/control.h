/* The descriptors of --control, through which another program turns counting on and off. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "util/error.h"

/* A zeroed one has no descriptors. */
struct control {
	bool listening, acknowledges, owns_descriptors;
	int commands, replies;
	const char *fifos; /* "CONTROL[,ACK]", if they are still to be opened */
};

/* Takes "fd:CONTROL[,ACK]" or "fifo:CONTROL[,ACK]". Call it before ptop opens any descriptor. */
bool control_parse(struct control *control, const char *text, struct error *error);
bool control_open(struct control *control, struct error *error);
void control_close(struct control *control);

/* Reads the commands that have come. Each is acknowledged only once `apply` has returned. */
void control_serve(struct control *control, void (*apply)(bool enable, void *context),
		   void *context);
