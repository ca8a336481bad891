/* The ring, the parsers and the tables of a profile, on bytes that are made here. */
#include <stdio.h>

#include "../unit/unit.h"
#include "counter/ring.h"
#include "profile/elf_symbols.h"
#include "profile/maps.h"
#include "profile/spaces.h"
#include "profile/symbol_lists.h"

#define RING_SIZE 256

static const struct perf_event_attr every_field = {
	.sample_type =
		RECORD_FIELDS | PERF_SAMPLE_PERIOD | PERF_SAMPLE_READ | PERF_SAMPLE_CALLCHAIN,
	.read_format = RECORD_READ_FORMAT | RECORD_READ_LOST,
};

static uint64_t header_of(uint32_t type, uint16_t misc, uint16_t words)
{
	struct perf_event_header header = { type, misc, (uint16_t)(8 * words) };
	uint64_t word;

	memcpy(&word, &header, sizeof(word));
	return word;
}

TEST(records_of_any_size_survive_the_rings_end)
{
	struct perf_event_mmap_page control = { .data_head = UINT64_MAX - 1023 };
	char data[RING_SIZE];
	struct ring ring = { &control, data, RING_SIZE, .tail = control.data_head };
	uint64_t seed = 1, written[RING_SIZE / 8] = { 0 }, read[RING_SIZE / 8];
	struct perf_event_header header;

	for (int round = 0; round < 1000; round++) {
		size_t words = 1 + (size_t)random_below(&seed, RING_SIZE / 8);

		written[0] = header_of(PERF_RECORD_SAMPLE, 0, (uint16_t)words);
		for (size_t i = 1; i < words; i++)
			written[i] = random_below(&seed, UINT64_MAX);
		for (size_t i = 0; i < 8 * words; i++)
			data[control.data_head++ % RING_SIZE] = ((char *)written)[i];
		ring_look(&ring);
		assert_true(ring_peek(&ring, &header));
		ring_copy(&ring, 0, read, header.size);
		assert_memory_equal(read, written, 8 * words);
		ring_release(&ring, header.size);
		assert_int_equal(control.data_tail, control.data_head);
	}
	memset(data, 0, sizeof(data));
	control.data_head += 64;
	ring_look(&ring);
	assert_false(ring_peek(&ring, &header));
	assert_int_equal(control.data_tail, control.data_head);
}

TEST(a_sample_gives_its_counts_and_callers_and_a_cut_one_nothing)
{
	const uint64_t words[] = { header_of(PERF_RECORD_SAMPLE, PERF_RECORD_MISC_KERNEL, 19),
				   /* id, address, task, time, period */
				   7, 0xf000, 0x500000005, 99, 1000,
				   /* two counts, their times, and each with its losses */
				   2, 10, 10, 400, 0, 200, 0,
				   /* the chain */
				   5, (uint64_t)PERF_CONTEXT_KERNEL, 0xf000, 0xf100,
				   (uint64_t)PERF_CONTEXT_USER, 0x4000 };
	struct ring_record record;
	uint64_t address;
	enum level level;

	for (size_t size = 0; size < sizeof(words); size++)
		assert_false(ring_record_parse(&record, words, size, &every_field));
	assert_true(ring_record_parse(&record, words, sizeof(words), &every_field));
	assert_true(record.id == 7 && record.tid == 5 && record.time == 99);
	assert_true(record.sample.cycles == 400 && record.sample.instructions == 200);
	struct call_walk walk = call_walk_of(&record);

	assert_true(call_walk_next(&walk, &address, &level));
	assert_true(address == 0xf100 && level == LEVEL_KERNEL && !walk.interrupted);
	assert_true(call_walk_next(&walk, &address, &level));
	assert_true(address == 0x4000 && level == LEVEL_USER && walk.interrupted);
	assert_false(call_walk_next(&walk, &address, &level));
}

TEST(whatever_parses_stays_within_its_record)
{
	uint64_t seed = 2, words[24];
	struct ring_record record;
	int parsed = 0;

	for (int round = 0; round < 20000; round++) {
		size_t count = 1 + (size_t)random_below(&seed, ARRAY_LEN(words));
		const char *end = (const char *)(words + count);

		for (size_t i = 0; i < count; i++)
			words[i] = random_below(&seed, random_below(&seed, 2) ? 4 : UINT64_MAX);
		words[0] = header_of((uint32_t)random_below(&seed, 14), (uint16_t)seed,
				     (uint16_t)count);
		if (!ring_record_parse(&record, words, 8 * count, &every_field))
			continue;
		parsed++;
		if (record.kind == RECORD_SAMPLE)
			assert_true(record.sample.chain + record.sample.chain_length <=
				    words + count);
		if (record.kind == RECORD_NAME)
			assert_true(strchr(record.name, '\0') < end);
		if (record.kind == RECORD_MAPPING)
			assert_true(strchr(record.mapping.path, '\0') < end &&
				    record.mapping.file.build_id_size <= BUILD_ID_SIZE);
	}
	assert_in_range(parsed, 1000, 19000);
}

TEST(lines_of_maps)
{
	char file[] = "7f00-9f00 r-xp 00001000 fe:01 1234      /opt/a b (deleted)\n";
	char anonymous[] = "1000-2000 rwxp 00000000 00:00 0\n";
	char data[] = "1000-2000 rw-p 00000000 00:00 0\n";
	char cut[] = "1000-2000 r-x";
	struct ring_record record;

	assert_true(maps_parse_line(file, &record));
	assert_string_equal(record.mapping.path, "/opt/a b (deleted)");
	assert_true(record.mapping.length == 0x2000 && record.mapping.offset == 0x1000 &&
		    record.mapping.file.major == 0xfe && record.mapping.file.inode == 1234);
	assert_true(maps_parse_line(anonymous, &record));
	assert_string_equal(record.mapping.path, "//anon");
	assert_false(maps_parse_line(data, &record));
	assert_false(maps_parse_line(cut, &record));
}

static struct symtab table_from(void (*read)(FILE *, struct symtab *), const char *text)
{
	FILE *file = fmemopen((void *)text, strlen(text), "r");
	struct symtab table = { 0 };

	read(file, &table);
	fclose(file);
	return table;
}

static const char *name_at(const struct symtab *table, uint64_t address)
{
	const struct symbol *symbol = symtab_find(table, address);

	return symbol ? symtab_name(table, symbol) : "none";
}

TEST(a_jits_later_code_replaces_what_it_overlaps)
{
	struct symtab table = table_from(jit_map_read, "100 100 old\n300 10 kept\r\nrubbish\n"
						       "0x180 0x100 new one\n400 10\n80 8 last");

	assert_string_equal(name_at(&table, 0x110), "none");
	assert_string_equal(name_at(&table, 0x190), "new one");
	assert_string_equal(name_at(&table, 0x30f), "kept");
	assert_string_equal(name_at(&table, 0x310), "none");
	assert_string_equal(name_at(&table, 0x400), "none");
	assert_string_equal(name_at(&table, 0x80), "last");
	symtab_done(&table);
}

TEST(a_kernel_function_does_not_reach_across_a_gap)
{
	struct symtab table = table_from(kallsyms_read, "1000 T __alias\n1000 t first\n"
							"1100 T last\n2000 D data\n"
							"900000 t in_module\t[module]\n");
	struct symtab hidden = table_from(kallsyms_read, "0000 T first\n0000 T last\n");

	assert_string_equal(name_at(&table, 0x10ff), "first");
	assert_string_equal(name_at(&table, 0x1200), "last");
	assert_string_equal(name_at(&table, 0x5000), "none");
	assert_string_equal(name_at(&table, 0x900010), "in_module");
	assert_int_equal(hidden.symbols.len, 0);
	symtab_done(&table);
}

TEST(each_address_is_in_the_latest_mapping_that_covered_it)
{
	struct {
		char path[16];
		uint64_t offset;
	} expected[64] = { 0 };
	const struct ring_record sample = { .pid = 1 };
	struct spaces spaces;
	uint64_t seed = 3;

	spaces_init(&spaces, false);
	for (int round = 0; round < 300; round++) {
		struct ring_record record = { .kind = RECORD_MAPPING, .pid = 1 };
		uint64_t start = random_below(&seed, 48), length = 1 + random_below(&seed, 16);

		for (uint64_t i = 0; i < length; i++) {
			snprintf(expected[start + i].path, sizeof(expected->path), "[%d]", round);
			expected[start + i].offset = 100 + i;
		}
		record.mapping.start = start;
		record.mapping.length = length;
		record.mapping.offset = 100;
		record.mapping.path = expected[start].path;
		spaces_follow(&spaces, &record);
		for (size_t i = 0; i < ARRAY_LEN(expected); i++) {
			struct location location = spaces_locate(&spaces, &sample, i, LEVEL_USER);

			assert_string_equal(location.object->path,
					    *expected[i].path ? expected[i].path : "[unknown]");
			assert_int_equal(location.offset, expected[i].offset);
		}
	}
	spaces_done(&spaces);
}

TEST(a_name_that_doubles_at_each_step_is_cut)
{
	static const char digits[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
	char name[512] = "_Z1f1AIiiE";

	if (elf_symbols_missing())
		skip();
	for (size_t i = 0; digits[i]; i++)
		snprintf(strchr(name, '\0'), 16, "S_IS%c_S%c_E", digits[i], digits[i]);
	char *plain = demangle(name);

	assert_int_equal(strlen(plain), SYMBOL_NAME_SIZE - 1);
	assert_holds(plain, "f(A<int, int>, A<A<int, int>, A<int, int> >");
	free(plain);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(records_of_any_size_survive_the_rings_end),
		cmocka_unit_test(a_sample_gives_its_counts_and_callers_and_a_cut_one_nothing),
		cmocka_unit_test(whatever_parses_stays_within_its_record),
		cmocka_unit_test(lines_of_maps),
		cmocka_unit_test(a_jits_later_code_replaces_what_it_overlaps),
		cmocka_unit_test(a_kernel_function_does_not_reach_across_a_gap),
		cmocka_unit_test(each_address_is_in_the_latest_mapping_that_covered_it),
		cmocka_unit_test(a_name_that_doubles_at_each_step_is_cut),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
