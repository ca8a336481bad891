/*
 * A JIT's log of the code that it made. Unlike a perf map, it has the time of each piece, so it
 * tells apart the functions that had one address in turn.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "util/vec.h"

struct jit_code {
	uint64_t address, size;
	uint64_t time;   /* from which it was there, on the monotonic clock */
	uint64_t offset; /* of its bytes in the file */
	uint64_t id;
	uint64_t reach; /* the highest end of this and all that start lower */
	size_t name;    /* its place among the names */
};

/* A zeroed one is empty. */
struct jitdump {
	VEC(struct jit_code) codes; /* by address */
	VEC(char) names;
};

/* Whether a mapped file has the name by which a JIT announces its dump. */
bool jitdump_is_named(const char *path);

/* Reads up to the first record that is damaged or not yet whole. False if it is no jitdump. */
bool jitdump_read(int fd, struct jitdump *dump);
void jitdump_done(struct jitdump *dump);

/*
 * The code that was at the address in the middle of that span of time, or else the first to come
 * there before its end; or NULL.
 */
const struct jit_code *jitdump_find(const struct jitdump *dump, uint64_t address, uint64_t from,
				    uint64_t to);

/* The ELF number of the machine that the code is for, or 0. */
unsigned jitdump_machine(int fd);
