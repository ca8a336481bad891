/* Why the kernel would not open a counter, and what to do about it. */
#pragma once

#include "counter/member.h"

/* The errno behind a member that cannot count, also where no call was made. */
int refusal_errno(const struct member *member);

/* For an event that member_prepare could not open. */
void refusal_explain(struct error *error, const char *name, const struct member *member,
		     enum scope scope);

/* For a prepared event that failed on one target, such as "thread 12" or "CPU 3". */
void refusal_explain_target(struct error *error, const char *target, int cause);
