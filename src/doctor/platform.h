/* Where ptop runs, and how to get counters there. */
#pragma once

#include "host/facts.h"

struct platform {
	const char *id;
	const char *name;
	const char *remedy;  /* for a missing PMU, or for a container's refusal */
	const char *command; /* to paste; may be NULL */
	bool is_virtual;
};

/* The caller passes `gvisor`, because only a probe can detect it. */
const struct platform *platform_of(const struct facts *facts, bool gvisor);

/* NULL outside a container. */
const struct platform *container_of(const struct facts *facts);
