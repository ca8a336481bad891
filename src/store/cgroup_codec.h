/*
 * The list of cgroups in a recording. A key holds it whole. A frame holds its changes, and once
 * those have been repeated a few times, a revision record makes them a part of the key's list.
 */
#pragma once

#include "model/tick.h"
#include "store/codec.h"

/* The list to which changes refer. */
struct cgroup_base {
	bytes list;
	uint64_t revision; /* how often it has been revised since the key */
};

void cgroups_encode(bytes *out, const struct tick *tick);
void cgroups_encode_changes(bytes *out, struct span list, const struct cgroup_base *base);

/* Appends the changed list. False if the changes are malformed, or refer to another revision. */
bool cgroups_apply_changes(bytes *list, struct span changes, const struct cgroup_base *base);

/* The same, but the changed list becomes the base. */
bool cgroups_revise(struct cgroup_base *base, struct span changes);

void cgroups_decode(struct tick *tick, struct span list, size_t limit, struct decoding *decoding);
