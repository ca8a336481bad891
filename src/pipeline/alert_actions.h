/*
 * What the monitor does about a firing: it logs it, takes a profile and runs a program. Nothing
 * here waits, except for the profiles that the last frame cuts short.
 */
#pragma once

#include "model/frame.h"
#include "util/error.h"

struct allowance;
struct pending_profile;
struct pending_program;

/* It is ready when zeroed. */
struct alert_actions {
	bool silent;          /* standard error is a terminal that shows the firings already */
	bool on_screen;       /* so troubles cannot be written there either */
	struct error trouble; /* the latest, for the screen to show and clear */
	VEC(struct allowance) allowances;
	VEC(struct pending_profile) profiles;
	VEC(struct pending_program) programs;
};

struct acting {
	const struct frame *frame;
	struct fired *fired; /* the frame's; the profiles that are ready are added */
	bool counts_cycles;
	bool is_last;
};

void alert_actions_take_frame(struct alert_actions *actions, struct acting acting);

/* Starts the programs that are due, once the sinks have had the frame, and reaps ended ones. */
void alert_actions_service(struct alert_actions *actions);

/* Whether a profile needs the core's counters. */
bool alert_actions_use_counters(const struct alert_actions *actions);

/* Programs run on until their deadlines. */
void alert_actions_done(struct alert_actions *actions);
