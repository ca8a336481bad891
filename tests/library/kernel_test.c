/* The shared library on this machine's kernel, with software events and known page faults. */
#include <errno.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support.h"

#define PAGES 1000
#define SLACK 60 /* the test's own first touches, and a sanitizer's */
#define THREADS 8
#define SKIPPED 77

__attribute__((no_sanitize("address"))) static void touch_pages(size_t count)
{
	size_t page = (size_t)getpagesize();
	volatile char *memory = mmap(NULL, count * page, PROT_READ | PROT_WRITE,
				     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	madvise((void *)memory, count * page, MADV_NOHUGEPAGE);
	for (size_t i = 0; i < count; i++)
		memory[i * page] = 1;
	munmap((void *)memory, count * page);
}

static void assert_faults(struct ptop_group *group, uint64_t expected)
{
	struct ptop_count count = read_one(group);

	assert_int_equal(count.status, PTOP_EXACT);
	assert_in_range(count.value, expected, expected + SLACK);
	assert_int_equal(count.raw, count.value);
	assert_int_equal(count.running_ns, count.enabled_ns);
}

TEST(counts_only_while_enabled)
{
	struct ptop_group *group;

	assert_int_equal(ptop_open(&group, "page-faults", NULL), 1);
	touch_pages(PAGES);
	assert_int_equal(read_one(group).status, PTOP_IDLE);
	ptop_enable(group);
	touch_pages(PAGES);
	assert_int_equal(ptop_disable(group), 0);
	touch_pages(PAGES);
	assert_faults(group, PAGES);
	ptop_enable(group);
	touch_pages(PAGES);
	assert_faults(group, PAGES + PAGES);
	ptop_close(group);
}

TEST(reset_clears_counts_and_times)
{
	struct ptop_group *group = open_enabled("page-faults", NULL);

	touch_pages(PAGES);
	ptop_disable(group);
	assert_int_equal(ptop_reset(group), 0);
	assert_int_equal(read_one(group).enabled_ns, 0);
	ptop_enable(group);
	touch_pages(300);
	assert_faults(group, 300);
	ptop_close(group);
}

TEST(a_group_keeps_its_order_and_levels)
{
	struct ptop_group *group =
		open_enabled("task-clock,page-faults", OPTIONS(.flags = PTOP_USER));
	struct ptop_count counts[2];

	touch_pages(PAGES);
	assert_refused(ptop_read(group, counts, 1), ENOSPC, "2 events");
	assert_int_equal(ptop_read(group, counts, 2), 2);
	assert_in_range(counts[0].value, counts[0].enabled_ns / 2, counts[0].enabled_ns * 2);
	assert_in_range(counts[1].value, PAGES, PAGES + SLACK);
	assert_int_equal(counts[0].levels, PTOP_USER | PTOP_KERNEL); /* a clock runs in both */
	assert_int_equal(counts[1].levels, PTOP_USER);
	ptop_close(group);
}

TEST(opens_raw_attributes_of_an_older_size)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
					.size = PERF_ATTR_SIZE_VER0,
					.config = PERF_COUNT_SW_PAGE_FAULTS,
					.exclude_kernel = 1 };
	uint64_t packed[2][PERF_ATTR_SIZE_VER0 / sizeof(uint64_t)];
	struct ptop_group *group;
	struct ptop_count counts[2];

	memcpy(packed[0], &attr, sizeof(packed[0]));
	attr.config = PERF_COUNT_SW_DUMMY;
	memcpy(packed[1], &attr, sizeof(packed[1]));
	assert_int_equal(ptop_open_attr(&group, (void *)packed, 2, NULL), 2);
	ptop_enable(group);
	touch_pages(PAGES);
	ptop_read(group, counts, 2);
	assert_in_range(counts[0].value, PAGES, PAGES + SLACK);
	assert_int_equal(counts[1].value, 0);
	ptop_close(group);
	attr.size = 0;
	assert_refused(ptop_open_attr(&group, &attr, 1, NULL), EINVAL, "size");
}

static pid_t start_stopped_child(void)
{
	pid_t child = fork();

	if (!child) {
		raise(SIGSTOP);
		touch_pages(PAGES);
		_exit(0);
	}
	waitpid(child, NULL, WUNTRACED);
	return child;
}

static void finish_child(pid_t child)
{
	kill(child, SIGCONT);
	waitpid(child, NULL, 0);
}

TEST(counts_another_task_past_its_end)
{
	pid_t child = start_stopped_child();
	struct ptop_group *group = open_enabled("page-faults", OPTIONS(.id = child));
	struct ptop_group *at_exec;

	ptop_open(&at_exec, "page-faults", OPTIONS(.id = child, .flags = PTOP_ENABLE_ON_EXEC));
	finish_child(child);
	assert_faults(group, PAGES);
	assert_int_equal(read_one(at_exec).status, PTOP_IDLE);
	ptop_close(group);
	ptop_close(at_exec);
	assert_refused(ptop_open(&group, "page-faults", OPTIONS(.id = child)), ESRCH, "has ended");
}

TEST(inherits_only_when_asked)
{
	struct ptop_group *alone = open_enabled("page-faults", NULL);
	struct ptop_group *family = open_enabled("page-faults", OPTIONS(.flags = PTOP_INHERIT));

	finish_child(start_stopped_child());
	assert_in_range(read_one(alone).value, 0, PAGES / 2);
	assert_in_range(read_one(family).value, PAGES, PAGES + PAGES / 2);
	ptop_close(alone);
	ptop_close(family);
}

TEST(wrong_requests_say_why)
{
	struct {
		struct ptop_options known;
		uint64_t later;
	} newer = { { .size = sizeof(newer) }, 1 };
	struct ptop_group *group = (void *)&newer;
	char many[200] = "cs";

	assert_refused(ptop_open(&group, "cylces", NULL), EINVAL, "did you mean \"cycles\"");
	assert_null(group);
	assert_refused(ptop_open(&group, "", NULL), EINVAL, "empty");
	assert_refused(ptop_open(&group, NULL, NULL), EINVAL, "NULL");
	assert_refused(ptop_open(&group, "{faults},{faults}", NULL), EINVAL, "several groups");
	assert_refused(ptop_open(&group, "duration_time", NULL), EINVAL, "not a counter");
	assert_refused(ptop_open(&group, "faults", &(struct ptop_options){ 0 }), EINVAL, "size");
	assert_refused(ptop_open(&group, "faults", &newer.known), E2BIG, "later libptop");
	assert_refused(ptop_open(&group, "faults", OPTIONS(.flags = 1 << 20)), EINVAL, "flag");
	assert_refused(ptop_open(&group, "faults", OPTIONS(.id = -1)), EINVAL, "id");
	assert_refused(ptop_open(&group, "faults", OPTIONS(.cgroup = "a")), EINVAL, "set both");
	assert_refused(ptop_open(&group, "faults",
				 OPTIONS(.target = PTOP_TARGET_CPU, .flags = PTOP_INHERIT)),
		       EINVAL, "only a thread");
	for (size_t i = 0; i < 64; i++)
		memcpy(many + 2 + 3 * i, ",cs", 4);
	assert_refused(ptop_open(&group, many, NULL), E2BIG, "more than 64");
	assert_refused(ptop_enable(NULL), EINVAL, "NULL");
	assert_refused(ptop_reset(NULL), EINVAL, "NULL");
	assert_refused(ptop_read(NULL, NULL, 0), EINVAL, "NULL");
	ptop_close(NULL);
}

TEST(a_group_that_runs_out_of_descriptors_keeps_none)
{
	struct ptop_group *group;
	struct rlimit usual;
	int first_free = dup(STDOUT_FILENO);

	close(first_free);
	getrlimit(RLIMIT_NOFILE, &usual);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ (rlim_t)first_free + 2, usual.rlim_max });
	int result = ptop_open(&group, "faults,faults,faults,faults", NULL);

	setrlimit(RLIMIT_NOFILE, &usual);
	assert_refused(result, EMFILE, "ulimit -n");
	assert_int_equal(dup(STDOUT_FILENO), first_free);
	close(first_free);
}

struct worker {
	pthread_t thread;
	size_t pages;
	uint64_t counted;
	char name[32], error[512];
};

static void *work(void *argument)
{
	struct worker *worker = argument;
	struct ptop_group *group;
	struct ptop_count count = { 0 };

	snprintf(worker->name, sizeof(worker->name), "no-event-%zu", worker->pages);
	ptop_open(&group, worker->name, NULL);
	ptop_open(&group, "page-faults", NULL);
	ptop_enable(group);
	touch_pages(worker->pages);
	ptop_read(group, &count, 1);
	ptop_close(group);
	worker->counted = count.value;
	snprintf(worker->error, sizeof(worker->error), "%s", ptop_error());
	return NULL;
}

TEST(threads_have_their_own_counts_and_errors)
{
	struct worker workers[THREADS];

	for (size_t i = 0; i < THREADS; i++) {
		workers[i].pages = PAGES + 200 * i;
		pthread_create(&workers[i].thread, NULL, work, &workers[i]);
	}
	for (size_t i = 0; i < THREADS; i++)
		pthread_join(workers[i].thread, NULL);
	for (size_t i = 0; i < THREADS; i++) {
		assert_in_range(workers[i].counted, workers[i].pages, workers[i].pages + SLACK);
		assert_non_null(strstr(workers[i].error, workers[i].name));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(counts_only_while_enabled),
		cmocka_unit_test(reset_clears_counts_and_times),
		cmocka_unit_test(a_group_keeps_its_order_and_levels),
		cmocka_unit_test(opens_raw_attributes_of_an_older_size),
		cmocka_unit_test(counts_another_task_past_its_end),
		cmocka_unit_test(inherits_only_when_asked),
		cmocka_unit_test(wrong_requests_say_why),
		cmocka_unit_test(a_group_that_runs_out_of_descriptors_keeps_none),
		cmocka_unit_test(threads_have_their_own_counts_and_errors),
	};
	struct ptop_group *group;
	int result = ptop_open(&group, "page-faults", NULL);

	ptop_close(group);
	if (result == -EACCES || result == -EPERM || result == -ENOSYS || result == -ENODEV) {
		printf("skipped: %s\n", ptop_error());
		return SKIPPED;
	}
	return cmocka_run_group_tests(tests, NULL, NULL);
}
