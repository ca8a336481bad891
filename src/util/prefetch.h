/* A second after the last refresh, little of ptop's memory is still in the CPU's caches. */
#pragma once

#include <stddef.h>

#define CACHE_LINE_SIZE 64

/* Starts to load these bytes, and does not wait for them. `start` may be NULL. */
static inline void prefetch(const void *start, size_t size)
{
	for (size_t at = 0; start && at < size + CACHE_LINE_SIZE - 1; at += CACHE_LINE_SIZE)
		__builtin_prefetch((const char *)start + (at < size ? at : size - 1));
}
