/* The screen as a sink of the pipeline. Each function gives the status to exit with. */
#pragma once

#include "pipeline/monitor.h"
#include "pipeline/replay.h"

int monitor_on_screen(struct monitor *monitor, int keyboard);
int replay_on_screen(struct replay *replay, int keyboard);
