/* With PTOP_SIM_FAST_CLOCK set, CLOCK_MONOTONIC runs 2% fast, as it can under WSL. */
#include <stdlib.h>

#include "util/clock.h"

/* NOLINTBEGIN(*-reserved-identifier,cert-dcl*): the linker's --wrap chooses these names */
int __real_clock_gettime(clockid_t clock, struct timespec *time);
int __wrap_clock_gettime(clockid_t clock, struct timespec *time);

int __wrap_clock_gettime(clockid_t clock, struct timespec *time)
{
	int result = __real_clock_gettime(clock, time);

	if (!result && clock == CLOCK_MONOTONIC && getenv("PTOP_SIM_FAST_CLOCK"))
		*time = ns_to_timespec(timespec_to_ns(*time) / 50 * 51);
	return result;
}
/* NOLINTEND(*-reserved-identifier,cert-dcl*) */
