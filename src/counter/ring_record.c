#include "counter/ring_record.h"

#include <string.h>

#define WORD sizeof(uint64_t)
#define SAMPLE_ID_AT (1 * WORD)
#define SAMPLE_TIME_AT (4 * WORD)

/* A read past the end gives zeroes, and is remembered. */
struct cursor {
	const char *at;
	size_t left;
	bool overran;
};

static const void *skip(struct cursor *cursor, uint64_t count, size_t size)
{
	const char *start = cursor->at;

	if (count > cursor->left / size) {
		cursor->overran = true;
		return NULL;
	}
	cursor->at += count * size;
	cursor->left -= (size_t)count * size;
	return start;
}

static void take(struct cursor *cursor, void *to, size_t size)
{
	const void *from = skip(cursor, 1, size);

	if (from)
		memcpy(to, from, size);
	else
		memset(to, 0, size);
}

static uint64_t take_word(struct cursor *cursor)
{
	uint64_t word;

	take(cursor, &word, sizeof(word));
	return word;
}

static uint32_t take_half(struct cursor *cursor)
{
	uint32_t half;

	take(cursor, &half, sizeof(half));
	return half;
}

static const char *take_text(struct cursor *cursor)
{
	cursor->overran |= !memchr(cursor->at, '\0', cursor->left);
	return cursor->at;
}

static void take_task(struct cursor *cursor, struct ring_record *record)
{
	record->pid = (pid_t)take_half(cursor);
	record->tid = (pid_t)take_half(cursor);
}

/* The group is cycles and then instructions. */
static void take_counts(struct cursor *cursor, struct ring_record *record, uint64_t read_format)
{
	size_t stride = read_format & RECORD_READ_LOST ? 2 : 1;
	uint64_t count = take_word(cursor);

	skip(cursor, 2, WORD); /* the times */
	const uint64_t *values = skip(cursor, count, stride * WORD);

	record->sample.has_counts = values && count == 2;
	if (record->sample.has_counts) {
		record->sample.cycles = values[0];
		record->sample.instructions = values[stride];
	}
}

static void take_user_state(struct cursor *cursor, struct user_state *user,
			    const struct perf_event_attr *attr)
{
	user->wanted = true;
	user->tables_only = attr->exclude_callchain_user;
	user->abi = take_word(cursor);
	if (user->abi != PERF_SAMPLE_REGS_ABI_NONE)
		user->registers =
			skip(cursor, (unsigned)__builtin_popcountll(attr->sample_regs_user), WORD);
	uint64_t room = take_word(cursor);

	user->stack = skip(cursor, room, 1);
	uint64_t filled = room ? take_word(cursor) : 0;

	cursor->overran |= filled > room;
	user->stack_size = (size_t)filled;
}

static void parse_sample(struct cursor *cursor, struct ring_record *record,
			 const struct perf_event_attr *attr)
{
	record->kind = RECORD_SAMPLE;
	record->id = take_word(cursor);
	record->sample.address = take_word(cursor);
	take_task(cursor, record);
	record->time = take_word(cursor);
	record->sample.period =
		attr->sample_type & PERF_SAMPLE_PERIOD ? take_word(cursor) : attr->sample_period;
	if (attr->sample_type & PERF_SAMPLE_READ)
		take_counts(cursor, record, attr->read_format);
	if (attr->sample_type & PERF_SAMPLE_CALLCHAIN) {
		uint64_t length = take_word(cursor);

		record->sample.chain = skip(cursor, length, WORD);
		record->sample.chain_length = (size_t)length;
	}
	if (attr->sample_type & PERF_SAMPLE_STACK_USER)
		take_user_state(cursor, &record->sample.user, attr);
}

static void parse_mapping(struct cursor *cursor, struct ring_record *record)
{
	struct file_identity *file = &record->mapping.file;

	record->kind = RECORD_MAPPING;
	take_task(cursor, record);
	record->mapping.start = take_word(cursor);
	record->mapping.length = take_word(cursor);
	record->mapping.offset = take_word(cursor);
	if (record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		uint8_t size[4];

		take(cursor, size, sizeof(size));
		take(cursor, file->build_id, sizeof(file->build_id));
		cursor->overran |= size[0] > BUILD_ID_SIZE;
		file->build_id_size = size[0];
	} else {
		file->major = take_half(cursor);
		file->minor = take_half(cursor);
		file->inode = take_word(cursor);
		file->generation = take_word(cursor);
	}
	record->mapping.protection = take_half(cursor);
	record->mapping.flags = take_half(cursor);
	record->mapping.path = take_text(cursor);
}

static void parse_other(struct cursor *cursor, struct ring_record *record, uint32_t type)
{
	switch (type) {
	case PERF_RECORD_MMAP2:
		parse_mapping(cursor, record);
		break;
	case PERF_RECORD_COMM:
		record->kind = RECORD_NAME;
		take_task(cursor, record);
		record->name = take_text(cursor);
		break;
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		record->kind = type == PERF_RECORD_FORK ? RECORD_FORK : RECORD_EXIT;
		record->pid = (pid_t)take_half(cursor);
		record->parent.pid = (pid_t)take_half(cursor);
		record->tid = (pid_t)take_half(cursor);
		record->parent.tid = (pid_t)take_half(cursor);
		break;
	case PERF_RECORD_LOST:
		record->kind = RECORD_LOST;
		take_word(cursor);
		record->lost = take_word(cursor);
		break;
	case PERF_RECORD_LOST_SAMPLES: /* by the PMU itself */
		record->kind = RECORD_LOST;
		record->lost = take_word(cursor);
		break;
	case PERF_RECORD_THROTTLE:
		record->kind = RECORD_THROTTLE;
		break;
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		record->kind = RECORD_SWITCH;
		break;
	default:
		break;
	}
}

bool ring_record_locate(struct perf_event_header header, size_t *time_at, size_t *id_at)
{
	if (header.type == PERF_RECORD_SAMPLE) {
		*id_at = SAMPLE_ID_AT;
		*time_at = SAMPLE_TIME_AT;
		return header.size >= SAMPLE_TIME_AT + WORD;
	}
	*id_at = header.size - WORD;
	*time_at = header.size - 2 * WORD;
	return header.size >= sizeof(header) + sizeof(struct ring_record_trailer);
}

bool ring_record_parse(struct ring_record *record, const uint64_t *words, size_t size,
		       const struct perf_event_attr *attr)
{
	struct cursor cursor = { (const char *)words, size, false };
	struct perf_event_header header;
	struct ring_record_trailer trailer;

	memset(record, 0, sizeof(*record));
	take(&cursor, &header, sizeof(header));
	record->misc = header.misc;
	if (header.type == PERF_RECORD_SAMPLE) {
		parse_sample(&cursor, record, attr);
		return !cursor.overran;
	}
	if (cursor.left < sizeof(trailer))
		return false;
	cursor.left -= sizeof(trailer);
	memcpy(&trailer, cursor.at + cursor.left, sizeof(trailer));
	record->pid = trailer.pid;
	record->tid = trailer.tid;
	record->time = trailer.time;
	record->id = trailer.id;
	parse_other(&cursor, record, header.type);
	return !cursor.overran;
}

enum level ring_record_level(const struct ring_record *record)
{
	unsigned mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;

	return mode == PERF_RECORD_MISC_USER     ? LEVEL_USER
	       : mode == PERF_RECORD_MISC_KERNEL ? LEVEL_KERNEL
						 : LEVEL_OTHER;
}

struct call_walk call_walk_of(const struct ring_record *sample)
{
	return (struct call_walk){ sample->sample.chain, sample->sample.chain_length,
				   ring_record_level(sample) };
}

bool call_walk_next(struct call_walk *walk, uint64_t *address, enum level *level)
{
	walk->interrupted = false;
	while (walk->left) {
		uint64_t entry = *walk->at++;

		walk->left--;
		if (entry >= (uint64_t)PERF_CONTEXT_MAX) {
			walk->level = entry == (uint64_t)PERF_CONTEXT_USER     ? LEVEL_USER
				      : entry == (uint64_t)PERF_CONTEXT_KERNEL ? LEVEL_KERNEL
									       : LEVEL_OTHER;
			walk->interrupted = walk->past_own;
		} else if (walk->past_own) {
			*address = entry;
			*level = walk->level;
			return true;
		} else {
			walk->past_own = true;
		}
	}
	return false;
}
