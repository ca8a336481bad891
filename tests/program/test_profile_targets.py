"""Profiles of several processes, a user, a cgroup, a CPU and the machine."""

import os
import signal

import pytest

from program.test_cgroups import hierarchy
from support.profiles import CLOCK, attach, profile, result_of, samples, share
from support.programs import (AS_NOBODY, PARANOID, Program, alone, eventually, needs_isolation,
                              needs_root)

pytestmark = pytest.mark.usefixtures("symbols")
ordinary_user = pytest.mark.skipif(not 1 <= PARANOID <= 2,
                                   reason="needs a user who may sample tasks, but not CPUs")
# Every fault is a sample, so each process's part is known exactly.
FAULTS = ("--format", "json", "-e", "page-faults:u", "-c", 1)
OWN_FAULTS = 2  # a task may also fault on the function's code and on its stack
STRANGER = 54321  # a user who has no other processes


def as_user(uid):
    return {"user": uid, "group": uid, "extra_groups": []}


def faulting(hot_spots, count, **options):
    process = hot_spots.start("say", "wait", f"faults={count}", "say", "wait", **options)
    process.asleep()
    return process


def finish(sampler, *processes):
    """Lets the processes fault, and gives the profile."""
    for process in processes:
        process.go()
        process.said()
    sampler.send_signal(signal.SIGINT)
    return result_of(sampler)


def assert_faults(result, expected, tasks=1):
    assert expected <= samples(result, "touch_pages") <= expected + tasks * OWN_FAULTS, result


def test_several_processes_until_the_last_has_ended(ptop, hot_spots):
    first, second, third, outsider = (faulting(hot_spots, count) for count in (100, 200, 400, 800))
    sampler = attach(ptop, *FAULTS, "-p", f"{first.pid},{second.pid}", "-p", third.pid,
                     "-p", first.pid)
    for process in outsider, third, first, second:
        assert sampler.poll() is None
        process.stdin.close()
        process.wait()
    assert_faults(result_of(sampler), 700, tasks=3)


def test_descendants_that_exist_already(ptop, hot_spots):
    shell = Program("sh", {})
    parent = shell.start("-c", 'sh -c \'"$0" say wait faults=300 say wait; :\' "$0"; :',
                         hot_spots.path)
    try:
        parent.asleep()
        only_parent = attach(ptop, *FAULTS, "-p", parent.pid)
        assert_faults(finish(attach(ptop, *FAULTS, "-p", parent.pid, "--descendants"), parent), 300)
        assert finish(only_parent)["samples"] == 0
    finally:
        parent.stdin.close()
        parent.wait()


def test_a_parent_that_slept_while_its_child_ran_gets_a_hint(ptop, hot_spots):
    parent = hot_spots.start("say", "wait", "fork=other=0.2", "say", "join", "say", "wait")
    parent.asleep()
    sampler = attach(ptop, "--format", "json", *CLOCK, "-p", parent.pid)
    parent.go()
    parent.said()
    assert "--descendants" not in str(finish(sampler)["notes"])  # that child was sampled
    parent = hot_spots.start("fork=other=60", "say", "join", start_new_session=True)
    try:
        arguments = *CLOCK, "--duration", 0.5, "-p", parent.asleep()
        assert "add --descendants" in ptop.run("profile", *arguments).stdout
        result = profile(ptop, *arguments, "--descendants")
        assert share(result, "other") > 90 and "--descendants" not in str(result["notes"])
    finally:
        os.killpg(parent.pid, signal.SIGKILL)


@needs_root
@pytest.mark.parametrize("who", [{}, pytest.param(as_user(STRANGER), marks=ordinary_user)],
                         ids=["root", "self"])
@needs_isolation
@alone
def test_a_user_with_a_process_that_comes_later(ptop, hot_spots, who):
    early, outsider = faulting(hot_spots, 100, **as_user(STRANGER)), faulting(hot_spots, 800)
    sampler = attach(ptop, *FAULTS, "-u", STRANGER, **who)
    descriptors = len(os.listdir(f"/proc/{sampler.pid}/fd"))
    late = faulting(hot_spots, 200, **as_user(STRANGER))
    if who:
        eventually(lambda: len(os.listdir(f"/proc/{sampler.pid}/fd"))
                   >= descriptors + 2 * os.cpu_count())
    result = finish(sampler, outsider, early, late)
    assert_faults(result, 300, tasks=2)
    assert result["status"] == "exact"


@pytest.fixture
def cgroup(hot_spots, scratch):
    """A cgroup with another below it."""
    top = hierarchy() / scratch.name
    try:
        (top / "below").mkdir(parents=True)
    except OSError as error:
        pytest.skip(f"cannot make a cgroup: {error}")
    yield top
    hot_spots.stop_all()
    (top / "below").rmdir()
    top.rmdir()


def put_in(cgroup, process):
    (cgroup / "cgroup.procs").write_text(str(process.pid))
    return process


@needs_root
@pytest.mark.parametrize("form", ["/{name}", "{name}/", "{path}"])
def test_a_cgroup_and_those_below_it(ptop, hot_spots, cgroup, form):
    members = [put_in(cgroup, faulting(hot_spots, 100)),
               put_in(cgroup / "below", faulting(hot_spots, 200))]
    outsider = faulting(hot_spots, 800)
    sampler = attach(ptop, *FAULTS, "--cgroup", form.format(name=cgroup.name, path=cgroup))
    result = finish(sampler, outsider, *members, put_in(cgroup, faulting(hot_spots, 400)))
    assert_faults(result, 700, tasks=3)
    assert (result["status"], result["coverage"]) == ("exact", 1)


@needs_root
@ordinary_user
def test_an_ordinary_user_gets_their_own_part_of_a_cgroup(ptop, hot_spots, cgroup):
    others = put_in(cgroup, faulting(hot_spots, 800))
    arguments = *FAULTS, "--cgroup", cgroup.name
    assert "run as root" in ptop.run("profile", *arguments, status=1, **AS_NOBODY).stderr
    own = put_in(cgroup / "below", faulting(hot_spots, 100, **AS_NOBODY))
    outsider = faulting(hot_spots, 400, **AS_NOBODY)
    result = finish(attach(ptop, *arguments, **AS_NOBODY), others, own, outsider)
    assert_faults(result, 100)
    assert result["status"] == "partial" and "may not sample 1 of" in str(result["notes"])


@needs_root
@needs_isolation
@alone
def test_the_machine_has_old_processes_and_brief_ones(ptop, hot_spots):
    old = faulting(hot_spots, 1000, **AS_NOBODY)
    samplers = [attach(ptop, *FAULTS, "-a", *by) for by in ((), ("--by", "process"))]
    brief = hot_spots.start("faults=2000")
    brief.wait()
    result = finish(samplers[0], old)
    [row] = [row for row in result["functions"]
             if (row["symbol"], row["object"]) == ("touch_pages", str(hot_spots.path))]
    assert 3000 - result["lost"] <= row["samples"] <= 3000 + 2 * OWN_FAULTS
    result = finish(samplers[1])
    for process, count in (old, 1000), (brief, 2000):
        rows = [row for row in result["functions"]
                if (row["pid"], row["command"]) == (process.pid, "hot-spots")]
        assert count - result["lost"] <= sum(row["samples"] for row in rows) < count + 500


@needs_root
@needs_isolation
@alone
@pytest.mark.skipif(not {0, 1} <= os.sched_getaffinity(0), reason="needs CPUs 0 and 1")
def test_one_cpu_for_as_long_as_a_command_runs(ptop, hot_spots):
    result = profile(ptop, *CLOCK, "-C", 1, "taskset", "-c", 0, hot_spots.path, "split=0.1",
                     "cpu=1", "other=0.3")
    [row] = [row for row in result["functions"]
             if (row["symbol"], row["object"]) == ("other", str(hot_spots.path))]
    assert row["samples"] > 300 and not any(
        each["symbol"] == "seventy" and each["object"] == row["object"]
        for each in result["functions"])
    # The rate varies, so that no work can keep in step with it.
    assert row["events"] > 0.2e9 and row["events"] != row["samples"] * 1e9 / result["frequency"]


@ordinary_user
@pytest.mark.parametrize("target", ["-a", "-C0"])
def test_an_ordinary_user_is_told_what_whole_cpus_need(ptop, target):
    error = ptop.run("profile", target, status=1, **AS_NOBODY).stderr
    assert "CAP_PERFMON" in error and "perf_event_paranoid=0" in error


@pytest.mark.parametrize("arguments, status, words", [
    ("-a -p 1", 2, "too much to profile"),
    ("-a -u root", 2, "too much to profile"),
    ("--descendants true", 2, "goes with -p"),
    ("-p 1,", 2, "-p: "),
    ("-p " + ",".join(1025 * ["1"]), 2, "at most 1024"),
    ("-p 1,2147483647", 1, "there is no process 2147483647"),
    ("-u no-such-user", 2, "there is no user"),
    ("--cgroup=", 2, "is no path"),
    ("--cgroup /no/such/group", 1, "cgroup"),
    ("-C 99999", 1, "CPU 99999: it is not online"),
], ids=lambda value: str(value)[:24])
def test_wrong_targets(ptop, arguments, status, words):
    assert words in ptop.run("profile", *arguments.split(), status=status).stderr


def test_the_shortest_abbreviations_keep_their_meanings(ptop, hot_spots, scratch):
    ptop.run("profile", "--d", 0.01, "--o", scratch / "out", "--t",
             hot_spots.start("say", "wait").asleep())
    assert "samples of" in (scratch / "out").read_text()
