/* The library's scaling and statuses, on the simulated PMU. */
#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "sim/sim.h"
#include "support.h"

#define SECOND UINT64_C(1000000000)
#define DEVICES "sys/bus/event_source/devices/"

static char root[] = "/tmp/ptop-test-XXXXXX";

static void put_file(const char *name, const char *text)
{
	char path[256];

	snprintf(path, sizeof(path), "%s/%s", root, name);
	for (char *slash = path + sizeof(root); (slash = strchr(slash, '/')); *slash++ = '/') {
		*slash = '\0';
		mkdir(path, 0700);
	}
	FILE *file = fopen(path, "w");

	assert_non_null(file);
	fputs(text, file);
	fclose(file);
}

/* `machine` names a directory of its own for /sys and /proc. */
static void start(const char *machine, const char *scenario)
{
	char text[512];

	snprintf(text, sizeof(text), "root %s/%s\n%s", root, machine, scenario);
	sim_start(text);
}

static void finish(struct ptop_group *group)
{
	ptop_close(group);
	assert_int_equal(sim_open_count(), 0);
}

TEST(half_the_time_doubles_the_count_without_overflow)
{
	start("plain", "counters 1\nrate * instructions 2");
	struct ptop_group *rival = open_enabled("cycles", NULL);
	struct ptop_group *group = open_enabled("instructions", NULL);

	sim_advance(1000 * SECOND);
	struct ptop_count count = read_one(group);

	assert_int_equal(count.status, PTOP_SCALED);
	assert_int_equal(count.raw, 1000 * SECOND);
	assert_int_equal(count.value, 2000 * SECOND);
	assert_int_equal(count.running_ns, 500 * SECOND);

	/* A reset forgets the times too, so the earlier shortage does not scale later counts. */
	ptop_close(rival);
	ptop_reset(group);
	sim_advance(SECOND);
	assert_int_equal(read_one(group).status, PTOP_EXACT);
	assert_int_equal(read_one(group).value, 2 * SECOND);
	finish(group);
}

TEST(an_unsupported_leader_leaves_the_others_counting)
{
	struct ptop_count counts[2];

	start("plain", "missing cycles");
	struct ptop_group *group = open_enabled("cycles,instructions", NULL);

	sim_advance(SECOND);
	ptop_read(group, counts, 2);
	ptop_reset(group);
	for (int i = 0; i < 2; i++) {
		sim_advance(SECOND);
		assert_int_equal(ptop_read(group, counts, 2), 2);
	}
	assert_int_equal(counts[0].status, PTOP_NOT_SUPPORTED);
	assert_int_equal(counts[1].status, PTOP_EXACT);
	assert_int_equal(counts[1].value, 12 * SECOND);
	finish(group);
}

TEST(a_group_that_never_runs_is_not_zero)
{
	start("plain", "counters 1\nreserved 1");
	struct ptop_group *group = open_enabled("cycles", NULL);

	sim_advance(SECOND);
	assert_int_equal(read_one(group).status, PTOP_NOT_COUNTED);
	finish(group);
}

/* A published run: perf scales each core type by itself, and their sum is 9.60e9. */
TEST(core_types_are_added_and_not_scaled)
{
	put_file("hybrid/" DEVICES "cpu_core/type", "4");
	put_file("hybrid/" DEVICES "cpu_core/cpus", "0");
	put_file("hybrid/" DEVICES "cpu_atom/type", "10");
	put_file("hybrid/" DEVICES "cpu_atom/cpus", "1");
	start("hybrid", "core 4 0.985529251 0\ncore 10 0.014470749 1\nrate * instructions 1\n"
			"speed 4 8.739316\nspeed 10 3.883396");
	struct ptop_group *group = open_enabled("instructions", NULL);

	sim_advance(749710594 + 11008170);
	assert_int_equal(read_one(group).status, PTOP_EXACT);
	assert_in_range(read_one(group).value, 6590000000, 6600000000);
	finish(group);
}

TEST(a_cgroup_is_summed_over_the_online_cpus)
{
	put_file("grouped/sys/devices/system/cpu/online", "0,2");
	put_file("grouped/proc/self/mountinfo",
		 "2 1 0:2 / /two rw - cgroup2 none rw\n"
		 "3 1 0:3 / /one rw - cgroup none rw,cpu,perf_event\n");
	put_file("grouped/one/web/cgroup.procs", "");
	start("grouped", "rate cpu0 cycles 1\nrate cpu2 cycles 4");
	struct ptop_group *group =
		open_enabled("cycles", OPTIONS(.target = PTOP_TARGET_CGROUP, .cgroup = "web"));

	sim_advance(SECOND);
	assert_int_equal(read_one(group).value, 5 * SECOND);
	finish(group);
	assert_refused(
		ptop_open(&group, "cycles", OPTIONS(.target = PTOP_TARGET_CGROUP, .cgroup = "db")),
		ENOENT, "under /one");
	assert_refused(ptop_open(&group, "cycles", OPTIONS(.target = PTOP_TARGET_CPU, .id = 1)),
		       ENODEV, "not online");
	group = open_enabled("cycles", OPTIONS(.target = PTOP_TARGET_CPU, .id = 2));
	sim_advance(SECOND);
	assert_int_equal(read_one(group).value, 4 * SECOND);
	finish(group);
}

TEST(an_ordinary_user_is_told_what_is_left_out)
{
	put_file("strict/proc/sys/kernel/perf_event_paranoid", "2");
	start("strict", "paranoid 2");
	struct ptop_group *group = open_enabled("cycles", NULL);

	assert_int_equal(read_one(group).levels, PTOP_USER);
	finish(group);
	assert_refused(ptop_open(&group, "cycles", OPTIONS(.flags = PTOP_USER | PTOP_KERNEL)),
		       EACCES, "perf_event_paranoid=1");
	assert_refused(ptop_open(&group, "context-switches", NULL), EACCES, "paranoid is 2");
	assert_refused(ptop_open(&group, "cycles", OPTIONS(.target = PTOP_TARGET_CPU)), EACCES,
		       "perf_event_paranoid=0");
}

TEST(refusals_name_their_cause)
{
	struct ptop_group *group;

	start("plain", "counters 0");
	assert_refused(ptop_open(&group, "cycles", NULL), ENOENT, "no such counter");
	start("plain", "refuse 1");
	assert_refused(ptop_open(&group, "task-clock", NULL), EPERM, "seccomp");
}

TEST(a_read_is_one_call_and_outlasts_a_fork)
{
	struct ptop_count counts[2];

	start("plain", "");
	struct ptop_group *group = open_enabled("cycles,instructions", NULL);
	int before = sim_read_count();

	sim_advance(SECOND);
	ptop_read(group, counts, 2);
	assert_int_equal(sim_read_count(), before + 1);
	start("plain", "echild 3");
	assert_int_equal(ptop_read(group, counts, 2), 2);
	assert_int_equal(counts[0].value, 3 * SECOND);
	start("plain", "echild 1000");
	assert_refused(ptop_read(group, counts, 2), ECHILD, "reopen");
	finish(group);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
	(void)status, (void)kind, (void)walk;
	return remove(path);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(half_the_time_doubles_the_count_without_overflow),
		cmocka_unit_test(an_unsupported_leader_leaves_the_others_counting),
		cmocka_unit_test(a_group_that_never_runs_is_not_zero),
		cmocka_unit_test(core_types_are_added_and_not_scaled),
		cmocka_unit_test(a_cgroup_is_summed_over_the_online_cpus),
		cmocka_unit_test(an_ordinary_user_is_told_what_is_left_out),
		cmocka_unit_test(refusals_name_their_cause),
		cmocka_unit_test(a_read_is_one_call_and_outlasts_a_fork),
	};

	if (!mkdtemp(root))
		return EXIT_FAILURE;
	int failures = cmocka_run_group_tests(tests, NULL, NULL);

	nftw(root, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
	return failures;
}
