#include "profile/unwind_cache.h"

#include <fcntl.h>
#include <unistd.h>

#include "profile/unwind_table.h"

#define FIRST_SLOT_BITS 10
#define MOST_SLOT_BITS 18 /* 6 MiB */
#define GOLDEN_RATIO UINT64_C(0x9e3779b97f4a7c15)

struct held_file {
	struct object *object;
	int fd; /* -1 for the vDSO */
	bool opened;
	struct unwind_table *table; /* NULL if it is damaged */
	UT_hash_handle hh;
};

/* Most functions have one of a few frames, so each distinct rule is kept once. */
struct kept_rule {
	UT_hash_handle hh;
	struct unwind_rule rule;
};

struct slot {
	struct location location;
	const struct unwind_rule *rule;
};

struct unwind_cache {
	struct held_file *files;
	struct kept_rule *rules;
	struct slot *slots; /* open addressing; at most half are used */
	unsigned slot_bits;
	size_t used;
};

struct unwind_cache *unwind_cache_new(void)
{
	struct unwind_cache *cache = xcalloc(1, sizeof(*cache));

	cache->slot_bits = FIRST_SLOT_BITS;
	cache->slots = xcalloc((size_t)1 << cache->slot_bits, sizeof(*cache->slots));
	return cache;
}

void unwind_cache_free(struct unwind_cache *cache)
{
	if (!cache)
		return;
	struct held_file *file = cache->files;
	struct kept_rule *rule = cache->rules;

	HASH_CLEAR(hh, cache->files);
	for (struct held_file *next; file; file = next) {
		next = file->hh.next;
		unwind_table_close(file->table);
		if (file->fd >= 0)
			close(file->fd);
		free(file);
	}
	HASH_CLEAR(hh, cache->rules);
	for (struct kept_rule *next; rule; rule = next) {
		next = rule->hh.next;
		free(rule);
	}
	free(cache->slots);
	free(cache);
}

/* The location's slot, or the empty one that it would take. */
static struct slot *slot_of(const struct unwind_cache *cache, struct location location)
{
	size_t mask = ((size_t)1 << cache->slot_bits) - 1;
	uint64_t hash = ((uint64_t)(uintptr_t)location.object + location.offset) * GOLDEN_RATIO;

	for (size_t index = (size_t)(hash >> (64 - cache->slot_bits));;
	     index = (index + 1) & mask) {
		struct slot *slot = &cache->slots[index];

		if (!slot->rule || (slot->location.object == location.object &&
				    slot->location.offset == location.offset))
			return slot;
	}
}

const struct unwind_rule *unwind_cache_find(const struct unwind_cache *cache,
					    struct location location)
{
	return slot_of(cache, location)->rule;
}

/* Doubles the slots. At their limit it empties them, and the rules in use are read again. */
static void make_room(struct unwind_cache *cache)
{
	struct slot *old = cache->slots;
	size_t count = (size_t)1 << cache->slot_bits;

	if (cache->slot_bits == MOST_SLOT_BITS) {
		memset(old, 0, count * sizeof(*old));
		cache->used = 0;
		return;
	}
	cache->slot_bits++;
	cache->slots = xcalloc(2 * count, sizeof(*old));
	for (size_t i = 0; i < count; i++)
		if (old[i].rule)
			*slot_of(cache, old[i].location) = old[i];
	free(old);
}

static struct held_file *file_of(const struct unwind_cache *cache, struct object *object)
{
	struct held_file *file;

	HASH_FIND_PTR(cache->files, &object, file);
	return file;
}

bool unwind_cache_hold(struct unwind_cache *cache, struct object *object)
{
	int fd = -1;

	if (file_of(cache, object))
		return true;
	if (object->symbol_file.kind == OBJECT_FILE && object->symbol_file.fd >= 0)
		fd = fcntl(object->symbol_file.fd, F_DUPFD_CLOEXEC, 0);
	if (fd < 0 && object->symbol_file.kind != OBJECT_VDSO)
		return false;
	struct held_file *file = xcalloc(1, sizeof(*file));

	file->object = object;
	file->fd = fd;
	HASH_ADD_PTR(cache->files, object, file);
	return true;
}

static const struct unwind_rule *keep_rule(struct unwind_cache *cache,
					   const struct unwind_rule *rule)
{
	size_t size = offsetof(struct unwind_rule, values) + rule->count * sizeof(*rule->values);
	struct kept_rule *kept;

	HASH_FIND(hh, cache->rules, rule, size, kept);
	if (!kept) {
		kept = xcalloc(1, sizeof(*kept));
		memcpy(&kept->rule, rule, size);
		HASH_ADD_KEYPTR(hh, cache->rules, &kept->rule, size, kept);
	}
	return &kept->rule;
}

const struct unwind_rule *unwind_cache_read(struct unwind_cache *cache, struct location location)
{
	struct held_file *file = file_of(cache, location.object);
	struct unwind_rule rule = { RULE_NONE };

	if (!file)
		return NULL;
	if (!file->opened)
		file->table = unwind_table_open(file->fd);
	file->opened = true;
	if (file->table)
		unwind_table_rule(file->table, location.offset, &rule);
	if (cache->used >> (cache->slot_bits - 1))
		make_room(cache);
	struct slot *slot = slot_of(cache, location);

	cache->used += !slot->rule;
	*slot = (struct slot){ location, keep_rule(cache, &rule) };
	return slot->rule;
}

bool unwind_cache_into_function(const struct unwind_cache *cache, struct location location,
				uint64_t *distance)
{
	const struct held_file *file = file_of(cache, location.object);

	return file && file->table &&
	       unwind_table_into_function(file->table, location.offset, distance);
}
