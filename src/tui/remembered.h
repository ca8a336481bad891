/* Carries the view, the order and the like between the screen and the saved settings. */
#pragma once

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
};

/* Gives the screen the settings in force, except where a flag has chosen. */
void remembered_start(struct remembered *remembered, struct monitor *monitor, struct tui *tui);

/* Gives the screen the settings that a new configuration has changed. */
void remembered_reload(struct remembered *remembered);

/* Saves what has changed, and shows any notice or failure. */
void remembered_save(struct remembered *remembered);
void remembered_done(struct remembered *remembered);
