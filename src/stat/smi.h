/*
 * For --smi-cost. An Intel CPU can stop its counters while the firmware handles a system management
 * interrupt (SMI). The cycles that `aperf` counts and `cycles` then misses are the firmware's.
 */
#pragma once

#include "util/error.h"

#define SMI_EVENTS "{msr/aperf/,msr/smi/,cycles}"

bool smi_check_supported(struct error *error);

/* Turns that on for the whole machine. `changed` tells whether smi_unfreeze has to follow. */
bool smi_freeze(bool *changed, struct error *error);
void smi_unfreeze(void);
