/* Counts known work in every way that the monitor can here, and compares the results. */
#pragma once

#include "doctor/check.h"
#include "doctor/examination.h"

struct verified_run {
	enum engine_kind engine;
	char core_type[PMU_NAME_SIZE]; /* empty unless the run is pinned on a hybrid CPU */
	bool hopping, multiplexed;
	unsigned attempts;
	struct check checks[2 * QUANTITY_COUNT];
	size_t check_count;
};

struct omission {
	const char *what;
	char reason[512];
};

struct verification {
	VEC(struct verified_run) runs;
	VEC(struct omission) omissions; /* what could not be checked */
};

/* `wait` is the worker's. False if the work could not be done, or was interrupted. */
bool verify(struct verification *verification, const struct examination *examination,
	    bool (*wait)(int fd, uint64_t deadline), struct error *error);
void verification_done(struct verification *verification);

/* How many checks of these quantities had this outcome. */
size_t verification_count(const struct verification *verification, unsigned quantities,
			  enum outcome outcome);
bool verification_passed(const struct verification *verification);
