/* The loaded BPF program. Only descriptors hold it, so it leaves the kernel with ptop. */
#pragma once

#include <stdint.h>

#include "collect/switch/layout.h"
#include "util/error.h"
#include "util/vec.h"

struct program;

struct drained {
	VEC(char) slots; /* `slot_size` bytes each; every CPU's overflow slot is among them */
	size_t slot_size;
	VEC(struct switch_exec) execs;
	uint64_t cost_ns, switches;
	uint64_t began_ns, ended_ns; /* every CPU's half was closed between these */
	double fullness;             /* of the fullest CPU's table or the ring, from 0 to 1 */
	bool overflowed;
	bool incomplete; /* some CPU could not be read */
};

/* `settings.slots` is filled in. The error is a reason, worded to follow "because". */
struct program *program_load(struct switch_settings settings, unsigned cpus, struct error *error);
void program_free(struct program *program);

/*
 * An `fd` of -1 removes the counter. Two kinds of count are read straight from the kernel's memory:
 * a software event's, which is always current, and one that reading the previous counter updated.
 * On Intel, reading one top-down metric takes six register accesses, and updates all of them.
 */
bool program_set_counter(struct program *program, unsigned cpu, unsigned counter, int fd,
			 bool updated_with_previous);

enum {
	DRAIN_WITH_SURVEY = 1 << 0,   /* also give a slot for the wait that each task is in */
	DRAIN_THEN_TIME_ALL = 1 << 1, /* time every switch until the next drain, not a sample */
};

/* Charges whatever is running, and gives all that was charged since the last time. */
void program_drain(struct program *program, unsigned options, struct drained *drained);

static inline struct switch_slot *drained_slot(const struct drained *drained, size_t index)
{
	return (struct switch_slot *)(void *)(drained->slots.items + index * drained->slot_size);
}

static inline size_t drained_count(const struct drained *drained)
{
	return drained->slot_size ? drained->slots.len / drained->slot_size : 0;
}

/* Overflow slots alone have no kernel_tid, no flags and no css_set. */
static inline bool slot_is_overflow(const struct switch_slot *slot)
{
	return !slot->kernel_tid && !slot->css_set && !(slot->flags & SLOT_KERNEL_THREAD);
}
