/* Finds the forms in which this kernel accepts a sampler's events. */
#pragma once

#include "counter/sampler.h"

enum role {
	ROLE_SAMPLED,
	ROLE_IPC,      /* cycles, sampled only for the counts that each sample reads */
	ROLE_TRACKING, /* no samples: mappings and names, even where a core lacks the event */
	ROLE_CPU,      /* the sampled event on a whole CPU, after sampler_add_cpus */
	ROLE_COUNT,
};

/* The events that a sampler opens, in the forms that this kernel accepts. */
struct sampler_config {
	struct member roles[ROLE_COUNT];
	bool has_ipc_event;
	bool monotonic;     /* the times of records are CLOCK_MONOTONIC's */
	unsigned precision; /* the number of p modifiers, lowered to what every CPU grants */
	struct member instructions; /* joins whichever role has PERF_SAMPLE_READ */
};

int sampler_config_find(struct sampler_config *config, const struct sampler_request *request,
			const struct core_pmus *cores, struct error *error);

/* An event that counts nothing. */
struct perf_event_attr sampler_dummy_attr(void);

/* Changes an error from refusal.h to say "sample" where it says "count". */
void sampler_reword(struct error *error);
