/*
 * The library on the lab's PMU, where instructions are exact. Run as root on one CPU, with the
 * argument "registers" if kernel.perf_user_access is on.
 */
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support.h"

#define WORK UINT64_C(20000000)
#define SLACK 1000 /* the library's own instructions */
#define LAB_COUNTERS 6

static bool expect_registers;

static void run_instructions(uint64_t count)
{
	uint64_t left = count / 2;

#if defined(__aarch64__)
	__asm__ volatile("1: subs %0, %0, 1; b.ne 1b" : "+r"(left) : : "cc");
#else
	while (left--)
		__asm__ volatile("");
#endif
}

static uint64_t read_calls(void)
{
	char text[256] = "";
	FILE *file = fopen("/proc/self/io", "r");

	assert_non_null(file);
	assert_true(fread(text, 1, sizeof(text) - 1, file) > 0);
	fclose(file);
	const char *line = strstr(text, "syscr:");

	return line ? strtoull(line + strlen("syscr:"), NULL, 10) : 0;
}

TEST(a_block_has_its_known_instructions)
{
	struct ptop_group *group = open_enabled("cycles:u,instructions:u", NULL);
	struct ptop_count live[2], stopped[2];

	ptop_read(group, live, 2);
	ptop_reset(group);
	run_instructions(WORK);
	ptop_read(group, live, 2);
	ptop_disable(group);
	ptop_read(group, stopped, 2);
	assert_int_equal(live[1].status, PTOP_EXACT);
	assert_in_range(live[1].value, WORK, WORK + SLACK);
	assert_in_range(live[0].value, 2 * WORK, 2 * (WORK + SLACK));
	/* A disabled group is always read by the kernel, whose times must agree. */
	assert_in_range(live[1].enabled_ns, stopped[1].enabled_ns / 100 * 99,
			stopped[1].enabled_ns);
	ptop_close(group);
}

TEST(reads_call_the_kernel_only_where_they_must)
{
	struct ptop_group *group = open_enabled("instructions", NULL);
	uint64_t before = read_calls();

	for (int i = 0; i < 1000; i++)
		read_one(group);
	uint64_t calls = read_calls() - before;

	assert_in_range(calls, expect_registers ? 0 : 1000, expect_registers ? 10 : 1010);
	ptop_close(group);
}

static void *read_elsewhere(void *group)
{
	static struct ptop_count count;

	run_instructions(WORK);
	ptop_read(group, &count, 1);
	return &count;
}

TEST(other_threads_and_children_read_the_openers_count)
{
	struct ptop_group *group = open_enabled("instructions:u", NULL);
	struct ptop_count *count;
	pthread_t thread;
	int status;

	run_instructions(WORK);
	pthread_create(&thread, NULL, read_elsewhere, group);
	pthread_join(thread, (void **)&count);
	assert_in_range(count->value, WORK, WORK + WORK / 100);
	if (!fork()) {
		count = read_elsewhere(group);
		ptop_close(group);
		_exit(count->value < WORK || count->value > WORK + WORK / 100);
	}
	wait(&status);
	assert_int_equal(status, 0);
	ptop_close(group);
}

TEST(groups_that_take_turns_are_scaled_unless_pinned)
{
	struct ptop_group *groups[2 * LAB_COUNTERS];
	struct ptop_group *pinned = open_enabled("instructions:u", OPTIONS(.flags = PTOP_PINNED));

	for (int i = 0; i < 2 * LAB_COUNTERS; i++)
		groups[i] = open_enabled("instructions:u", NULL);
	for (int i = 0; i < 2 * LAB_COUNTERS; i++)
		ptop_reset(groups[i]);
	run_instructions(10 * WORK);
	assert_int_equal(read_one(pinned).status, PTOP_EXACT);
	for (int i = 0; i < 2 * LAB_COUNTERS; i++) {
		struct ptop_count count = read_one(groups[i]);

		assert_int_equal(count.status, PTOP_SCALED);
		assert_in_range(count.raw, 2 * WORK, 6 * WORK);
		assert_in_range(count.value, 10 * WORK - WORK / 10, 10 * WORK + WORK / 10);
	}
	for (int i = 0; i < 2 * LAB_COUNTERS; i++)
		ptop_close(groups[i]);
	ptop_close(pinned);
}

TEST(a_pinned_group_with_no_counter_is_not_counted)
{
	struct ptop_group *groups[LAB_COUNTERS + 1];

	for (int i = 0; i <= LAB_COUNTERS; i++)
		groups[i] = open_enabled("instructions", OPTIONS(.flags = PTOP_PINNED));
	assert_int_equal(read_one(groups[0]).status, PTOP_EXACT);
	assert_int_equal(read_one(groups[LAB_COUNTERS]).status, PTOP_NOT_COUNTED);
	for (int i = 0; i <= LAB_COUNTERS; i++)
		ptop_close(groups[i]);
}

TEST(a_cpu_and_a_cgroup_see_the_work)
{
	struct ptop_group *groups[] = {
		open_enabled("instructions:u", OPTIONS(.target = PTOP_TARGET_CPU)),
		open_enabled("instructions:u",
			     OPTIONS(.target = PTOP_TARGET_CGROUP, .cgroup = "/")),
	};

	run_instructions(10 * WORK);
	for (int i = 0; i < 2; i++) {
		/* They see the machine's other processes too. */
		assert_in_range(read_one(groups[i]).value, 10 * WORK, 11 * WORK);
		ptop_close(groups[i]);
	}
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_block_has_its_known_instructions),
		cmocka_unit_test(reads_call_the_kernel_only_where_they_must),
		cmocka_unit_test(other_threads_and_children_read_the_openers_count),
		cmocka_unit_test(groups_that_take_turns_are_scaled_unless_pinned),
		cmocka_unit_test(a_pinned_group_with_no_counter_is_not_counted),
		cmocka_unit_test(a_cpu_and_a_cgroup_see_the_work),
	};

	expect_registers = argc > 1 && !strcmp(argv[1], "registers");
	return cmocka_run_group_tests(tests, NULL, NULL);
}
