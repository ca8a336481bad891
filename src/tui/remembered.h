/* Carries the view, the order and the like between the screen and the saved settings. */
#pragma once

#include <pthread.h>

#include "pipeline/monitor.h"
#include "tui/tui.h"

struct remembered {
	struct monitor *monitor;
	struct tui *tui;
	/* As last seen. Only a change is saved, so a flag or another ptop's choice is left alone.
	 */
	char *shown[KEY_COUNT];
	char *in_force[KEY_COUNT]; /* as last given to the screen */
	bool failure_told;
	bool writing; /* While it is set, the members below are the writer's. */
	pthread_t writer;
	struct saved batch; /* the changes that are on their way to the file */
	bool failed;
	struct error failure;
};

/* Gives the screen the settings in force, except where a flag has chosen. */
void remembered_start(struct remembered *remembered, struct monitor *monitor, struct tui *tui);

/* Gives the screen the settings that a new configuration has changed. */
void remembered_reload(struct remembered *remembered);

/* Starts to save what has changed. A thread does that, so that no key waits for the disk. */
void remembered_save(struct remembered *remembered);

/* Call this now and then while `writing` is set. Gives whether there is a new message to draw. */
bool remembered_check(struct remembered *remembered);

/* Waits until all is written. */
void remembered_done(struct remembered *remembered);
