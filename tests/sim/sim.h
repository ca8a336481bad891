/*
 * A simulated PMU, linked into tests in place of src/counter/kernel.c. It answers with the
 * kernel's byte layouts, errors and scheduling rules. A scenario sets it up, a line at a time:
 *
 *   counters N          general counters on each core; 0 means no PMU (default 6)
 *   reserved N          of which something else holds N, as the NMI watchdog does
 *   rival N             another program's per-CPU groups take N, unless a pinned group needs them
 *   paranoid N          behave as for an ordinary user at this level
 *   refuse ERRNO        every open fails with this number
 *   rate WHO EVENT X    X events in each nanosecond. WHO is a task's name, cpuN, pmuT or *
 *   missing EVENT [T]   it does not open; with T, only on the PMU of that type
 *   core T SHARE CPUS   a core PMU of type T; tasks spend that share of their time on its CPUs
 *                       With no CPUS, none is online, and its events fail with ENOMEM
 *   core-counters T N   that core PMU has N counters
 *   no-extended-type 1  a PMU's type in config's high bits fails, as on Arm before Linux 6.6
 *   speed T X           rates on that core PMU are multiplied by X
 *   in-guest N          N percent of the core's events happen in a virtual machine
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

/*
 * Only this thread runs, on the core PMU of that type, at `speed` times the scenario's rates. As in
 * the kernel, its groups get counters in order until one does not fit, and their order rotates only
 * if the thread is running at one of the clock's ticks.
 */
#define SIM_ROTATION_NS 4000000
void sim_run_thread(int tid, uint32_t core_type, uint64_t ns, double speed);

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
	int counters; /* 0: as the others */
	struct cpuset cpus;
};

struct sim_scenario {
	int counters, reserved, rival, paranoid, refuse, offline, echild, no_extended_type,
		in_guest;
	struct sim_rule rules[SIM_MAX_RULES];
	int rule_count;
	struct sim_core cores[4];
	int core_count;
	char root[256];
};

void sim_scenario_parse(struct sim_scenario *scenario, const char *text);
