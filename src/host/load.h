/* Which CPUs are online and how they spent their time, from /proc/stat. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "util/vec.h"

struct cpu_times {
	int cpu;
	uint64_t user_ns;
	uint64_t system_ns; /* with interrupts */
	uint64_t unused_ns; /* idle, waiting for I/O, or taken by the hypervisor */
	uint64_t steal_ns;  /* the last of those */
};

struct load {
	VEC(struct cpu_times) cpus; /* in rising order */
	uint64_t forks;             /* tasks made since boot; 0 if the kernel does not say */
	VEC(char) text;
	bool is_open; /* The file is kept open, since opening costs more than reading. */
	int fd;
};

bool load_read(struct load *load, const char *root);
void load_done(struct load *load);
