/* These run the screen as a sink of the pipeline, and return the exit status. */
#pragma once

#include "pipeline/monitor.h"
#include "pipeline/replay.h"

int monitor_on_screen(struct monitor *monitor, int keyboard);
int replay_on_screen(struct replay *replay, int keyboard);
