/* For --iostat: the traffic of each PCIe root port, from the I/O PMUs of Intel's servers. */
#pragma once

#include "counter/pmu.h"
#include "util/error.h"
#include "util/vec.h"

#define IOSTAT_COLUMNS 4
#define IOSTAT_BYTES_PER_COUNT 4

struct root_port {
	char label[16]; /* its domain and bus, as "0000:17" */
	char pmu[PMU_NAME_SIZE];
	int die, cpu;         /* the CPU is the one through which that die's PMU is read */
	size_t first_counter; /* of IOSTAT_COLUMNS */
};

typedef VEC(struct root_port) root_ports;

extern const char *const iostat_titles[IOSTAT_COLUMNS];

/* `wanted` is a list of labels, or NULL for all ports. */
bool iostat_find_ports(root_ports *ports, const char *wanted, struct error *error);

/* Prints the ports for --iostat=list, and gives the status to exit with. */
int iostat_list_ports(void);

/* The group of events that counts the ports of that PMU. The caller frees it. */
char *iostat_events(const char *pmu);
