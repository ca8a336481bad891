/* The rules of the addresses that have been seen. Finding one takes libdw about 50 times as long.
 */
#pragma once

#include "profile/spaces.h"
#include "profile/unwind_rule.h"

struct unwind_cache *unwind_cache_new(void);
void unwind_cache_free(struct unwind_cache *cache);

/* The rule, or NULL if it has yet to be read. It is valid until the cache is freed. */
const struct unwind_rule *unwind_cache_find(const struct unwind_cache *cache,
					    struct location location);

/*
 * Keeps the object's file open, so that its table can be read later. It parses nothing. False if
 * the object has no file.
 */
bool unwind_cache_hold(struct unwind_cache *cache, struct object *object);

/* Parses the table, so it is for a thread without capabilities. NULL unless the object is held. */
const struct unwind_rule *unwind_cache_read(struct unwind_cache *cache, struct location location);

/* As unwind_table_into_function, for a location whose rule has been read. */
bool unwind_cache_into_function(const struct unwind_cache *cache, struct location location,
				uint64_t *distance);
