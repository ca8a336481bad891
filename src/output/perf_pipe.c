/*
 * Each thread has events of its own, with more ids than one record can list. So the stream has one
 * event with an id for each CPU, and records are written anew under those ids.
 */
#include "output/perf_pipe.h"

#include <limits.h>
#include <string.h>
#include <sys/param.h>

#define MAGIC UINT64_C(0x32454c4946524550) /* "PERFILE2" on a little-endian machine */
#define WORD sizeof(uint64_t)
#define LARGEST_RECORD (UINT16_MAX / WORD * WORD)
#define KERNEL_NAME "[kernel.kallsyms]_stext"
/* perf before 6.6 expects the ids after an attribute of its own size, which is this in 6.1. */
#define ATTR_SIZE 128

/* perf's own kinds of record, which the kernel's header lacks. */
enum {
	PERF_RECORD_HEADER_ATTR = 64,
	PERF_RECORD_FINISHED_ROUND = 68,
	PERF_RECORD_EVENT_UPDATE = 78,
	EVENT_UPDATE_NAME = 2,
};

struct record_body {
	size_t size;
	char bytes[LARGEST_RECORD - sizeof(struct perf_event_header)];
};

static void put(struct record_body *body, const void *bytes, size_t size)
{
	size = MIN(size, sizeof(body->bytes) - body->size);
	if (size)
		memcpy(body->bytes + body->size, bytes, size);
	body->size += size;
}

static void put_word(struct record_body *body, uint64_t word)
{
	put(body, &word, sizeof(word));
}

static void put_halves(struct record_body *body, uint32_t first, uint32_t second)
{
	put(body, (uint32_t[]){ first, second }, WORD);
}

static void put_pids(struct record_body *body, pid_t first, pid_t second)
{
	put_halves(body, (uint32_t)first, (uint32_t)second);
}

static void put_text(struct record_body *body, const char *text)
{
	size_t length = strnlen(text, PATH_MAX - 1);

	put(body, text, length);
	put(body, &(uint64_t){ 0 }, WORD - length % WORD);
}

static void emit(struct perf_pipe *pipe, uint32_t type, uint16_t misc, struct record_body *body)
{
	struct perf_event_header header = { .type = type,
					    .misc = misc,
					    .size = (uint16_t)(sizeof(header) + body->size) };

	fwrite(&header, sizeof(header), 1, pipe->out);
	fwrite(body->bytes, 1, body->size, pipe->out);
	body->size = 0;
}

/* On a hybrid CPU some rings have no event. */
static uint64_t id_of(const struct perf_pipe *pipe, size_t ring)
{
	uint64_t id = sampler_ring_id(pipe->sampler, ring);

	for (size_t i = 0; !id && i < sampler_ring_count(pipe->sampler); i++)
		id = sampler_ring_id(pipe->sampler, i);
	return id;
}

static void emit_with_trailer(struct perf_pipe *pipe, uint32_t type,
			      const struct ring_record *record, struct record_body *body)
{
	struct ring_record_trailer trailer = { record->pid, record->tid, pipe->time,
					       id_of(pipe, record->ring) };

	put(body, &trailer, sizeof(trailer));
	emit(pipe, type, record->misc, body);
}

static void emit_attr(struct perf_pipe *pipe, struct record_body *body)
{
	union {
		struct perf_event_attr attr;
		char bytes[ATTR_SIZE];
	} padded = { .bytes = { 0 } };

	padded.attr = *sampler_attr(pipe->sampler);
	padded.attr.size = ATTR_SIZE;
	padded.attr.precise_ip = sampler_totals(pipe->sampler, NULL).precision & 3;
	/* The tracking event's records go under this event's ids too. */
	padded.attr.mmap = padded.attr.mmap2 = padded.attr.comm = padded.attr.task = 1;
	padded.attr.read_format = PERF_FORMAT_ID;
	padded.attr.sample_type &=
		~(uint64_t)(PERF_SAMPLE_READ | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER);
	/* Stacks are unwound before they come here, and perf sees only their chains. */
	padded.attr.sample_regs_user = padded.attr.sample_stack_user = 0;
	padded.attr.exclude_callchain_user = 0;
	padded.attr.sample_type |= PERF_SAMPLE_PERIOD;
	put(body, padded.bytes, sizeof(padded.bytes));
	for (size_t i = 0; i < sampler_ring_count(pipe->sampler); i++)
		if (sampler_ring_id(pipe->sampler, i))
			put_word(body, sampler_ring_id(pipe->sampler, i));
	emit(pipe, PERF_RECORD_HEADER_ATTR, 0, body);
}

static void put_mapping(struct record_body *body, const struct ring_record *record)
{
	const struct file_identity *file = &record->mapping.file;

	put_pids(body, record->pid, record->tid);
	put_word(body, record->mapping.start);
	put_word(body, record->mapping.length);
	put_word(body, record->mapping.offset);
	if (record->misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		put(body, (uint8_t[4]){ (uint8_t)file->build_id_size }, 4);
		put(body, file->build_id, sizeof(file->build_id));
	} else {
		put_halves(body, file->major, file->minor);
		put_word(body, file->inode);
		put_word(body, file->generation);
	}
	put_halves(body, record->mapping.protection, record->mapping.flags);
	put_text(body, record->mapping.path);
}

void perf_pipe_start(struct perf_pipe *pipe, const char *event, uint64_t kernel_text)
{
	const uint64_t header[2] = { MAGIC, sizeof(header) };
	const struct ring_record kernel = { .misc = PERF_RECORD_MISC_KERNEL, .pid = -1 };
	struct record_body body = { 0 };

	fwrite(header, sizeof(header), 1, pipe->out);
	emit_attr(pipe, &body);
	put_word(&body, EVENT_UPDATE_NAME);
	put_word(&body, id_of(pipe, 0));
	put_text(&body, event);
	emit(pipe, PERF_RECORD_EVENT_UPDATE, 0, &body);
	if (!kernel_text)
		return;
	put_pids(&body, kernel.pid, kernel.tid);
	put_word(&body, kernel_text);
	put_word(&body, UINT64_MAX - kernel_text);
	put_word(&body, kernel_text);
	put_text(&body, KERNEL_NAME);
	emit_with_trailer(pipe, PERF_RECORD_MMAP, &kernel, &body);
}

static void emit_sample(struct perf_pipe *pipe, const struct ring_record *record,
			struct record_body *body)
{
	put_word(body, id_of(pipe, record->ring));
	put_word(body, record->sample.address);
	put_pids(body, record->pid, record->tid);
	put_word(body, record->time);
	put_word(body, record->sample.period);
	if (sampler_attr(pipe->sampler)->sample_type & PERF_SAMPLE_CALLCHAIN) {
		size_t room = (sizeof(body->bytes) - body->size) / WORD - 1;
		size_t length = MIN(record->sample.chain_length, room);

		put_word(body, length);
		put(body, record->sample.chain, length * WORD);
	}
	emit(pipe, PERF_RECORD_SAMPLE, record->misc, body);
}

void perf_pipe_put(struct perf_pipe *pipe, const struct ring_record *record)
{
	struct record_body body;

	body.size = 0;
	pipe->time = MAX(pipe->time, record->time);
	pipe->round_is_open = true;
	switch (record->kind) {
	case RECORD_SAMPLE:
		if (!record->for_ipc)
			emit_sample(pipe, record, &body);
		break;
	case RECORD_MAPPING:
		put_mapping(&body, record);
		emit_with_trailer(pipe, PERF_RECORD_MMAP2, record, &body);
		break;
	case RECORD_NAME:
		put_pids(&body, record->pid, record->tid);
		put_text(&body, record->name);
		emit_with_trailer(pipe, PERF_RECORD_COMM, record, &body);
		break;
	case RECORD_FORK:
	case RECORD_EXIT:
		put_pids(&body, record->pid, record->parent.pid);
		put_pids(&body, record->tid, record->parent.tid);
		put_word(&body, pipe->time);
		emit_with_trailer(pipe,
				  record->kind == RECORD_FORK ? PERF_RECORD_FORK : PERF_RECORD_EXIT,
				  record, &body);
		break;
	case RECORD_LOST:
		put_word(&body, id_of(pipe, record->ring));
		put_word(&body, record->lost);
		emit_with_trailer(pipe, PERF_RECORD_LOST, record, &body);
		pipe->lost += record->lost;
		break;
	case RECORD_THROTTLE:
		put_word(&body, pipe->time);
		put_word(&body, id_of(pipe, record->ring));
		put_word(&body, id_of(pipe, record->ring));
		emit_with_trailer(pipe, PERF_RECORD_THROTTLE, record, &body);
		break;
	case RECORD_SWITCH:
	case RECORD_OTHER:
		break;
	}
}

void perf_pipe_end_round(struct perf_pipe *pipe)
{
	struct perf_event_header end = { .type = PERF_RECORD_FINISHED_ROUND, .size = sizeof(end) };

	if (pipe->round_is_open)
		fwrite(&end, sizeof(end), 1, pipe->out);
	pipe->round_is_open = false;
	fflush(pipe->out);
}

void perf_pipe_finish(struct perf_pipe *pipe, uint64_t lost)
{
	if (lost > pipe->lost)
		perf_pipe_put(pipe, &(struct ring_record){ .kind = RECORD_LOST,
							   .lost = lost - pipe->lost });
	perf_pipe_end_round(pipe);
}
