/* The sampler on the real kernel. A sample for each page fault makes every count exact. */
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support.h"

#define SAMPLING(...) \
	(&(struct ptop_sampler_options){ .size = sizeof(struct ptop_sampler_options), __VA_ARGS__ })
#define EACH_FAULT(...) open_sampler("page-faults:u", SAMPLING(.period = 1, __VA_ARGS__))
#define SAMPLE_BYTES 40
#define NOBODY 65534
#define STATUS_SKIPPED 77

static cpu_set_t allowed_cpus;
static uint64_t return_address;

/* In a section of its own, so that its samples can be told from the test's other faults. */
extern const char __start_faulting[], __stop_faulting[];

__attribute__((section("faulting"), noinline, no_sanitize("address", "undefined"))) static void
touch(volatile char *memory, size_t pages, size_t page_size)
{
	/* Asking for the frame makes the compiler keep one. */
	__asm__ volatile("" : : "r"(__builtin_frame_address(0)));
	return_address = (uintptr_t)__builtin_return_address(0);
	for (size_t i = 0; i < pages; i++)
		memory[i * page_size] = 1;
}

static void fault(size_t pages)
{
	size_t page_size = (size_t)getpagesize();
	char *memory = mmap(NULL, pages * page_size, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	madvise(memory, pages * page_size, MADV_NOHUGEPAGE);
	touch(memory, pages, page_size);
	munmap(memory, pages * page_size);
}

static bool is_known_fault(const struct ptop_sample *sample)
{
	return sample->address >= (uintptr_t)__start_faulting &&
	       sample->address < (uintptr_t)__stop_faulting;
}

static void run_on(int nth_cpu)
{
	cpu_set_t one;

	CPU_ZERO(&one);
	nth_cpu %= CPU_COUNT(&allowed_cpus);
	for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
		if (CPU_ISSET(cpu, &allowed_cpus) && !nth_cpu--)
			CPU_SET(cpu, &one);
	assert_int_equal(sched_setaffinity(0, sizeof(one), &one), 0);
}

static struct ptop_sampler *open_sampler(const char *event,
					 const struct ptop_sampler_options *options)
{
	struct ptop_sampler *sampler;

	run_on(0);
	fault(1);
	if (ptop_sampler_open(&sampler, event, options) < 0)
		fail_msg("%s", ptop_error());
	return sampler;
}

static uint64_t drain(struct ptop_sampler *sampler)
{
	const struct ptop_sample *sample;
	uint64_t count = 0;

	while (ptop_sampler_next(sampler, &sample) > 0)
		count += is_known_fault(sample) ? sample->period : 0;
	return count;
}

static struct ptop_sampler_totals totals_of(struct ptop_sampler *sampler)
{
	const struct ptop_sampler_totals *totals;

	assert_int_equal(ptop_sampler_totals(sampler, &totals), 0);
	return *totals;
}

static bool wakes(const struct ptop_sampler *sampler, int milliseconds)
{
	struct pollfd fd = { ptop_sampler_fd(sampler), POLLIN, 0 };

	return poll(&fd, 1, milliseconds) > 0;
}

TEST(it_wakes_at_a_quarter_of_the_ring_and_keeps_what_comes_before)
{
	struct ptop_sampler *sampler = EACH_FAULT(.ring_bytes = 256 << 10);
	size_t capacity = totals_of(sampler).ring_bytes / SAMPLE_BYTES;

	fault(capacity / 8);
	assert_false(wakes(sampler, 50));
	fault(capacity / 6); /* well short of the half at which the kernel wakes by default */
	assert_true(wakes(sampler, 10000));
	assert_false(wakes(sampler, 0));
	assert_int_equal(drain(sampler), capacity / 8 + capacity / 6);

	fault(10);
	assert_false(wakes(sampler, 50));
	assert_int_equal(drain(sampler), 10);
	fault(capacity / 4);
	assert_true(wakes(sampler, 10000));
	ptop_sampler_close(sampler);
}

TEST(records_that_wrap_come_whole)
{
	struct ptop_sampler *sampler = EACH_FAULT(.ring_bytes = 1);
	size_t capacity = (size_t)getpagesize() / SAMPLE_BYTES;

	assert_int_equal(totals_of(sampler).ring_bytes, getpagesize());
	for (int round = 0; round < 40; round++) {
		drain(sampler);
		fault(capacity / 3);
		assert_int_equal(drain(sampler), capacity / 3);
	}
	ptop_sampler_close(sampler);
}

TEST(what_does_not_fit_is_counted_as_lost)
{
	struct ptop_sampler *sampler = EACH_FAULT(.ring_bytes = 1);

	fault(5000);
	uint64_t kept = drain(sampler);

	fault(1); /* older kernels tell of a loss only with the next record */
	drain(sampler);
	assert_in_range(kept, 1, 4999);
	assert_in_range(kept + totals_of(sampler).lost, 5000, 5100);
	ptop_sampler_close(sampler);
}

TEST(samples_from_several_cpus_come_in_order)
{
	struct ptop_sampler *sampler = EACH_FAULT();
	const struct ptop_sample *sample;
	uint64_t time = 0, count = 0;

	for (int turn = 0; turn < 20; turn++) {
		run_on(turn);
		fault(10);
	}
	while (ptop_sampler_next(sampler, &sample) > 0) {
		assert_true(sample->time_ns >= time);
		assert_int_equal(sample->tid, gettid());
		assert_int_equal(sample->level, PTOP_USER);
		time = sample->time_ns;
		count += is_known_fault(sample);
	}
	assert_int_equal(count, 200);
	struct ptop_sampler_totals totals = totals_of(sampler);

	assert_in_range(totals.running_ns, totals.enabled_ns * 3 / 4, totals.enabled_ns);
	assert_int_equal(totals.levels, PTOP_USER);
	ptop_sampler_close(sampler);
}

static void *fault_in_thread(void *unused)
{
	fault(300);
	return unused;
}

TEST(later_threads_are_followed_only_on_request)
{
	struct ptop_sampler *alone = EACH_FAULT(.ring_bytes = 64 << 10);
	struct ptop_sampler *family = EACH_FAULT(.ring_bytes = 64 << 10, .flags = PTOP_INHERIT);
	pthread_t thread;

	drain(alone);
	assert_int_equal(pthread_create(&thread, NULL, fault_in_thread, NULL), 0);
	pthread_join(thread, NULL);
	assert_int_equal(drain(alone), 0);
	assert_int_equal(drain(family), 300);
	assert_false(wakes(family, 0));
	ptop_sampler_close(alone);
	ptop_sampler_close(family);
}

TEST(a_sample_stands_for_its_period)
{
	struct ptop_sampler *sampler = open_sampler("page-faults:u", SAMPLING(.period = 10));

	fault(1000);
	assert_in_range(drain(sampler), 990, 1010);
	assert_int_equal(totals_of(sampler).frequency, 0);
	ptop_sampler_close(sampler);
}

TEST(callers_begin_with_the_return_address)
{
	struct ptop_sampler *sampler = EACH_FAULT(.flags = PTOP_CALLERS);
	const struct ptop_sample *sample;
	int count = 0;

	fault(5);
	while (ptop_sampler_next(sampler, &sample) > 0)
		count += is_known_fault(sample) && sample->caller_count &&
			 sample->callers[0] == return_address;
	assert_int_equal(count, 5);
	ptop_sampler_close(sampler);
}

TEST(the_precision_in_force_is_given)
{
	struct ptop_sampler *sampler = open_sampler("page-faults:upp", SAMPLING(.period = 1));

	fault(100);
	assert_int_equal(drain(sampler), 100);
	assert_int_equal(totals_of(sampler).precision, 2);
	ptop_sampler_close(sampler);
}

TEST(a_frequency_above_the_limit_is_lowered)
{
	struct ptop_sampler *sampler = open_sampler("page-faults", SAMPLING(.frequency = ~0U));
	FILE *file = fopen("/proc/sys/kernel/perf_event_max_sample_rate", "r");
	char limit[32];

	assert_non_null(fgets(limit, sizeof(limit), file));
	assert_int_equal(totals_of(sampler).frequency, strtol(limit, NULL, 10));
	fclose(file);
	ptop_sampler_close(sampler);
}

static int sample_with_little_locked_memory(void)
{
	const size_t wanted = (size_t)64 << 20;
	struct ptop_sampler *sampler;

	if (setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ 0, 0 }) || (!geteuid() && setuid(NOBODY)))
		return STATUS_SKIPPED;
	int result = ptop_sampler_open(&sampler, "page-faults:u",
				       SAMPLING(.period = 1, .ring_bytes = wanted));

	if (result)
		return result == -EACCES ? STATUS_SKIPPED : 1;
	if (totals_of(sampler).ring_bytes == wanted) /* perf_event_paranoid is -1 */
		return STATUS_SKIPPED;
	fault(1);
	drain(sampler);
	fault(20);
	return drain(sampler) != 20;
}

TEST(short_of_locked_memory_the_ring_is_smaller)
{
	pid_t child = fork();
	int status;

	if (!child)
		_exit(sample_with_little_locked_memory());
	assert_int_equal(waitpid(child, &status, 0), child);
	if (WEXITSTATUS(status) == STATUS_SKIPPED)
		skip();
	assert_int_equal(status, 0);
}

TEST(wrong_requests_are_explained)
{
	struct ptop_sampler *sampler;
	const struct ptop_sample *sample;

	assert_refused(ptop_sampler_open(&sampler, "page-fault", NULL), EINVAL, "page-faults");
	assert_refused(ptop_sampler_open(&sampler, "faults,cs", NULL), EINVAL, "one event");
	assert_refused(ptop_sampler_open(&sampler, "duration_time", NULL), EINVAL, "cannot sample");
	assert_refused(ptop_sampler_open(&sampler, "faults", SAMPLING(.frequency = 1, .period = 1)),
		       EINVAL, "only one");
	assert_refused(ptop_sampler_open(&sampler, "faults", SAMPLING(.flags = PTOP_PINNED)),
		       EINVAL, "flag");
	assert_refused(ptop_sampler_open(&sampler, "faults", SAMPLING(.id = INT32_MAX)), ESRCH,
		       "cannot sample thread");
	assert_null(sampler);
	assert_refused(ptop_sampler_next(sampler, &sample), EINVAL, "NULL");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(it_wakes_at_a_quarter_of_the_ring_and_keeps_what_comes_before),
		cmocka_unit_test(records_that_wrap_come_whole),
		cmocka_unit_test(what_does_not_fit_is_counted_as_lost),
		cmocka_unit_test(samples_from_several_cpus_come_in_order),
		cmocka_unit_test(later_threads_are_followed_only_on_request),
		cmocka_unit_test(a_sample_stands_for_its_period),
		cmocka_unit_test(callers_begin_with_the_return_address),
		cmocka_unit_test(the_precision_in_force_is_given),
		cmocka_unit_test(a_frequency_above_the_limit_is_lowered),
		cmocka_unit_test(short_of_locked_memory_the_ring_is_smaller),
		cmocka_unit_test(wrong_requests_are_explained),
	};
	struct ptop_group *group;

	if (ptop_open(&group, "page-faults", NULL) < 0) {
		puts(ptop_error());
		return STATUS_SKIPPED;
	}
	ptop_close(group);
	sched_getaffinity(0, sizeof(allowed_cpus), &allowed_cpus);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
