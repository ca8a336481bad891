/* Carries out what Setup asks for: it changes the saved screens, and checks that they can be
 * planned. */
#pragma once

#include "pipeline/monitor.h"
#include "tui/request.h"

/* If it fails, the screen stays as it was. */
bool screen_edit(struct monitor *monitor, const struct setup_request *request, struct error *error);
