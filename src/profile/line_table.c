#include "profile/line_table.h"

#include <uthash.h>

#include "process/signals.h"
#include "util/clock.h"

struct entry {
	uint64_t offset;
	atomic_bool found; /* The thread owns `places` until this is set. */
	source_places places;
	UT_hash_handle hh;
};

struct line_table {
	struct code_file *file;
	struct entry *entries;
	VEC(struct entry *) wanted;
	char *_Atomic problem;
	atomic_int users;
	pthread_mutex_t lock; /* for `busy` */
	pthread_cond_t idle;
	bool busy;
	/* The thread owns the rest while it is busy. */
	VEC(struct entry *) batch;
	struct debug_info *info;
};

struct line_table *line_table_new(struct code_file *file)
{
	struct line_table *table = xcalloc(1, sizeof(*table));
	pthread_condattr_t attributes;

	table->file = code_file_hold(file);
	table->users = 1;
	pthread_mutex_init(&table->lock, NULL);
	pthread_condattr_init(&attributes);
	pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
	pthread_cond_init(&table->idle, &attributes);
	pthread_condattr_destroy(&attributes);
	return table;
}

void line_table_free(struct line_table *table)
{
	if (!table || --table->users)
		return;
	struct entry *entry = table->entries;

	HASH_CLEAR(hh, table->entries);
	for (struct entry *next; entry; entry = next) {
		next = entry->hh.next;
		vec_free(&entry->places);
		free(entry);
	}
	vec_free(&table->wanted);
	vec_free(&table->batch);
	debug_info_close(table->info);
	code_file_release(table->file);
	pthread_cond_destroy(&table->idle);
	pthread_mutex_destroy(&table->lock);
	free(table->problem);
	free(table);
}

static struct entry *entry_at(const struct line_table *table, uint64_t offset)
{
	struct entry *entry;

	HASH_FIND(hh, table->entries, &offset, sizeof(offset), entry);
	return entry;
}

void line_table_want(struct line_table *table, uint64_t offset)
{
	if (table->problem || entry_at(table, offset))
		return;
	struct entry *entry = xcalloc(1, sizeof(*entry));

	entry->offset = offset;
	HASH_ADD(hh, table->entries, offset, sizeof(offset), entry);
	*vec_push(&table->wanted) = entry;
}

static void set_busy(struct line_table *table, bool busy)
{
	pthread_mutex_lock(&table->lock);
	table->busy = busy;
	pthread_cond_broadcast(&table->idle);
	pthread_mutex_unlock(&table->lock);
}

static void *find_batch(void *argument)
{
	struct line_table *table = argument;
	char *problem = NULL;

	if (!table->info)
		table->info = debug_info_open(table->file, &problem);
	table->problem = problem;
	/* If the thread is the only user left, nobody wants the rest. */
	for (size_t i = 0; table->info && table->users > 1 && i < table->batch.len; i++) {
		struct entry *entry = table->batch.items[i];

		debug_info_find(table->info, entry->offset, &entry->places);
		entry->found = true;
	}
	set_busy(table, false);
	line_table_free(table);
	return NULL;
}

bool line_table_start(struct line_table *table)
{
	if (!table->wanted.len || !line_table_wait(table, 0) || table->problem)
		return false;
	table->batch.len = 0;
	vec_each(entry, &table->wanted)
		*vec_push(&table->batch) = *entry;
	vec_free(&table->wanted);
	table->users++;
	set_busy(table, true);
	if (start_thread(NULL, find_batch, table))
		find_batch(table);
	return true;
}

bool line_table_wait(struct line_table *table, uint64_t deadline)
{
	struct timespec time = ns_to_timespec(deadline);

	pthread_mutex_lock(&table->lock);
	while (table->busy && now_ns() < deadline) {
		if (deadline == NEVER)
			pthread_cond_wait(&table->idle, &table->lock);
		else
			pthread_cond_timedwait(&table->idle, &table->lock, &time);
	}
	bool idle = !table->busy;

	pthread_mutex_unlock(&table->lock);
	return idle;
}

const source_places *line_table_find(const struct line_table *table, uint64_t offset)
{
	const struct entry *entry = entry_at(table, offset);

	return entry && entry->found ? &entry->places : NULL;
}

const char *line_table_problem(const struct line_table *table)
{
	return table->problem;
}
