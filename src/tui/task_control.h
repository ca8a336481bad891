/* Carries out a request to signal, renice or pin tasks, and says what came of it. */
#pragma once

#include "tui/tui.h"

void task_control(struct tui *tui, const struct task_change *change);
