/* For hash tables whose speed matters. */
#pragma once

#include <stdint.h>
#include <string.h>
#include <uthash.h>

/* Each step along a chain misses the cache, so a table grows sooner than uthash would have it. */
#undef HASH_BKT_CAPACITY_THRESH
#define HASH_BKT_CAPACITY_THRESH 4U

/*
 * A hash for keys of pointers and numbers. uthash's own, which reads bytes, is far slower.
 * Bytes after the last whole 64-bit word are ignored.
 */
static inline unsigned hash_words(const void *key, size_t size)
{
	uint64_t hash = 0, word;

	for (size_t at = 0; at + sizeof(word) <= size; at += sizeof(word)) {
		memcpy(&word, (const char *)key + at, sizeof(word));
		hash = ((hash << 23 | hash >> 41) ^ word) * UINT64_C(0x9e3779b97f4a7c15);
	}
	return (unsigned)(hash >> 32);
}

/* FNV-1a, which is the same on every machine, so that it can be kept in a file. */
static inline uint32_t hash_text(const char *text)
{
	uint32_t hash = 2166136261U;

	for (; *text; text++)
		hash = (hash ^ (uint8_t)*text) * 16777619U;
	return hash;
}
