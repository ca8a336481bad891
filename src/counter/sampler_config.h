/* The events that a sampler opens, in the forms that this kernel accepts. */
#pragma once

#include "counter/member.h"

#define SAMPLER_FREQUENCY 4000

struct sampler_request {
	char name[EVENT_NAME_SIZE];
	struct event event;
	uint32_t frequency; /* with neither, SAMPLER_FREQUENCY */
	uint64_t period;
	size_t ring_bytes; /* 0 for the usual */
	bool callers;
	bool inherit;
	bool enable_on_exec;
	bool tracks; /* also record mappings, names, forks and exits */
	bool ipc;    /* also read cycles and instructions, where that can be done */
};

enum role {
	ROLE_SAMPLED,
	ROLE_IPC,      /* cycles, sampled only for the counts that each sample reads */
	ROLE_TRACKING, /* no samples: mappings and names, even where a core lacks the event */
	ROLE_CPU,      /* the sampled event on a whole CPU, after sampler_add_cpus */
	ROLE_COUNT,
};

struct sampler_config {
	struct member roles[ROLE_COUNT];
	bool has_ipc_event;
	unsigned precision; /* the number of p modifiers, lowered to what every CPU grants */
	struct member instructions; /* joins whichever role has PERF_SAMPLE_READ */
};

/* 0 or a negative errno. */
int sampler_config_find(struct sampler_config *config, const struct sampler_request *request,
			const struct core_pmus *cores, struct error *error);

/* An event that counts nothing. */
struct perf_event_attr sampler_dummy_attr(void);

/* Changes an error from refusal.h to say "sample" where it says "count". */
void sampler_reword(struct error *error);
