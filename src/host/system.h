/* The machine's memory, swap, load averages and uptime. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define LOAD_AVERAGES 3

/* A zeroed state is unknown in every part. */
struct system_state {
	/* In KiB. These, and those of swap, mean something only if `memory_total` is not 0. */
	uint64_t memory_total, memory_available, memory_free;
	uint64_t swap_total, swap_free;
	bool has_load;
	uint64_t load[LOAD_AVERAGES]; /* over 1, 5 and 15 minutes, in hundredths */
	uint64_t uptime_s;
};

/* The files stay open from the first read on. A zeroed structure has none open. */
struct system_files {
	bool opened;
	int meminfo, loadavg;
};

struct system_state system_read(struct system_files *files, const char *root);
void system_close(struct system_files *files);
