/*
 * A simulated PMU, linked into tests in place of src/counter/kernel.c. It answers with the
 * kernel's byte layouts, errors and scheduling rules. A scenario sets it up, a line at a time:
 *
 *   counters N          general counters on each core; 0 means no PMU (default 6)
 *   reserved N          of which something else holds N, as the NMI watchdog does
 *   paranoid N          behave as for an ordinary user at this level
 *   refuse ERRNO        every open fails with this number
 *   rate WHO EVENT X    X events in each nanosecond. WHO is a task's name, cpuN, or *
 *   missing EVENT [T]   it does not open; with T, only on the core PMU of that type
 *   core T SHARE CPUS   a core PMU of type T; tasks spend that share of their time on its CPUs
 *   speed T X           rates on that core PMU are multiplied by X
 *   offline CPU         its groups dissolve and freeze
 *   echild N            the next N reads fail with ECHILD
 *   root DIRECTORY      where /sys and the machine's /proc files are
 *
 * The program reads the file that PTOP_SIM names, again whenever that changes, and follows real
 * time. Unit tests call sim_start, and move time themselves.
 */
#pragma once

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>

#include "util/cpuset.h"

/* Replaces the scenario. Open counters stay open. */
void sim_start(const char *text);

/* Every target runs for this long. */
void sim_advance(uint64_t ns);
int sim_open_count(void);
int sim_read_count(void);

#define SIM_MAX_RULES 128

struct sim_rule {
	char who[32];
	uint32_t type;
	uint64_t config;
	double rate;
	bool missing;
	uint32_t core_type; /* 0: any */
};

struct sim_core {
	uint32_t type;
	double share, speed;
	struct cpuset cpus;
};

struct sim_scenario {
	int counters, reserved, paranoid, refuse, offline, echild;
	struct sim_rule rules[SIM_MAX_RULES];
	int rule_count;
	struct sim_core cores[4];
	int core_count;
	char root[256];
};

void sim_scenario_parse(struct sim_scenario *scenario, const char *text);
