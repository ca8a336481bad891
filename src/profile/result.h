/* Samples by function, hottest first. It refers to nothing outside itself. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "counter/event.h"
#include "util/vec.h"

struct function;

/* The samples in one function that had these callers. A root stands for the function itself. */
struct call {
	const struct function *function;
	uint64_t samples;
	uint64_t events; /* that the samples stand for; shares are of these */
	VEC(struct call) callers;
};

struct function {
	char *symbol; /* untrusted; "file+0x1130" or a word in brackets unless it is `named` */
	char *object;
	bool named, has_offset;
	uint64_t offset;
	struct call root;
	uint64_t readings, cycles, instructions;
};

struct profile {
	char event[EVENT_NAME_SIZE];
	enum event_mode mode;
	uint32_t frequency; /* 0 with a period */
	uint64_t period;
	uint64_t duration_ns;
	uint64_t samples, events, lost, throttles;
	double coverage; /* the share of the target's time in which the event had a counter */
	enum ptop_status status;
	bool has_ipc;
	VEC(struct function *) functions; /* those that only call come last */
	size_t sampled_functions;
	VEC(char *) notes; /* on what is missing, and why; they may quote untrusted text */
};

void profile_free(struct profile *profile);

/* Orders the functions and their callers, and counts the samples. */
void profile_sort(struct profile *profile);
double profile_percent(const struct profile *profile, const struct call *call);

/* False if too few samples read the counters in it. */
bool function_ipc(const struct function *function, double *ipc);
