/* A ring's records. The first word chooses their layout, and where in the ring they start. */
#include "fuzz.h"

#include <sys/param.h>

#include "counter/ring.h"
#include "counter/ring_record.h"

#define RING_SIZE 4096

static void take_record(const struct ring *ring, struct perf_event_header header,
			const struct perf_event_attr *attr)
{
	uint64_t *words = xcalloc(header.size, 1);
	struct ring_record record;
	size_t time_at, id_at;
	uint64_t address;
	enum level level;

	ring_copy(ring, 0, words, header.size);
	if (ring_record_locate(header, &time_at, &id_at))
		require(MAX(time_at, id_at) + sizeof(uint64_t) <= header.size);
	if (!ring_record_parse(&record, words, header.size, attr))
		record.kind = RECORD_OTHER;
	if (record.kind == RECORD_MAPPING || record.kind == RECORD_NAME)
		require(strlen(record.kind == RECORD_NAME ? record.name : record.mapping.path) <
			header.size);
	if (record.kind == RECORD_SAMPLE)
		for (struct call_walk walk = call_walk_of(&record);
		     call_walk_next(&walk, &address, &level);)
			;
	if (record.kind == RECORD_SAMPLE && record.sample.user.stack_size)
		require(record.sample.user.stack + record.sample.user.stack_size <=
			(char *)words + header.size);
	free(words);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	uint64_t choice;

	if (size < sizeof(choice) || size > RING_SIZE)
		return 0;
	memcpy(&choice, data, sizeof(choice));
	struct perf_event_attr attr = {
		.sample_type =
			RECORD_FIELDS | (choice & (PERF_SAMPLE_PERIOD | PERF_SAMPLE_READ |
						   PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER)),
		.sample_regs_user = RECORD_REGISTERS,
		.read_format = RECORD_READ_FORMAT | (choice & 1 ? RECORD_READ_LOST : 0),
	};
	uint64_t start = choice >> 16 << 3;
	struct perf_event_mmap_page control = { .data_head = start + size - sizeof(choice) };
	char *memory = xcalloc(RING_SIZE, 1);
	struct ring ring = { &control, memory, RING_SIZE, start, start };

	for (size_t i = 0; i < size - sizeof(choice); i++)
		memory[(start + i) % RING_SIZE] = (char)data[sizeof(choice) + i];
	ring_look(&ring);
	for (struct perf_event_header header; ring_peek(&ring, &header);
	     ring_release(&ring, header.size))
		take_record(&ring, header, &attr);
	free(memory);
	return 0;
}
