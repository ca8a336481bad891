"""`ptop profile --off-cpu` on known waits."""

import json
import os
import shutil
import signal
import subprocess

import pytest

from program.conftest import BUILD, program
from support.profiles import attach, profile, result_of, share
from support.programs import (AS_NOBODY, IS_ROOT, PARANOID, alone, eventually, needs_isolation,
                              needs_root, state_of)

pytestmark = pytest.mark.usefixtures("symbols")
sees_kernel = pytest.mark.skipif(not IS_ROOT and PARANOID > 1, reason="needs to sample the kernel")
ROUNDS = 10
CPU = min(os.sched_getaffinity(0))
CPU_WAIT = "[waiting for a CPU]"


@pytest.fixture
def known_waits(request, scratch):
    name = getattr(request, "param", "known-waits")
    yield from program(shutil.copy(BUILD / "tests/profile" / name, scratch), scratch)


def seconds_in(result, symbol):
    return sum(row["total_percent"] for row in result["functions"]
               if row["symbol"] == symbol) / 100 * result["events"] / 1e9


def preempted_seconds(result):
    return seconds_in(result, CPU_WAIT)


def run_delay(pid):
    with open(f"/proc/{pid}/schedstat") as schedstat:
        return int(schedstat.read().split()[1]) / 1e9


def sleeper(known_waits):
    process = known_waits.start()
    pid = process.asleep()
    eventually(lambda: all(state_of(tid) == "S" for tid in os.listdir(f"/proc/{pid}/task")))
    return process


@sees_kernel
@pytest.mark.parametrize("target", [
    pytest.param((), id="command"),
    pytest.param(("-a",), id="machine", marks=[needs_root, needs_isolation, alone]),
])
def test_a_timer_a_mutex_and_a_pipe_weigh_what_the_program_measured(ptop, known_waits, target):
    output = ptop.run("profile", "--off-cpu", "--format", "json", *target, known_waits.path, ROUNDS)
    result = json.loads(output.stdout)
    if target and result["lost"]:
        pytest.skip("the rest of the machine switches too often")
    assert (result["event"], result["status"]) == ("off-cpu", "exact")
    # A thread may be preempted where it has no stack to unwind, as it is within exec.
    total = result["events"] / 1e9
    assert target or (1 - result["whole_stacks"]) * total < 0.01 * total + preempted_seconds(result)
    measured = list(map(float, output.stderr.split()))
    for symbol, seconds in zip(("wait_on_timer", "wait_on_mutex", "wait_on_pipe"), measured):
        # The program's own clock also ran while it was in the kernel, or preempted in the caller.
        least = seconds - preempted_seconds(result) - 0.02 * sum(measured)
        assert least <= seconds_in(result, symbol) <= seconds + 0.001, symbol


@sees_kernel
def test_a_row_is_the_function_that_entered_the_kernel(ptop, known_waits):
    result = profile(ptop, "--off-cpu", known_waits.path, 3)
    [row] = [row for row in result["functions"] if row["symbol"] != CPU_WAIT
             and "wait_on_pipe" in [caller["symbol"] for caller in row["callers"]]]
    assert "read" in row["symbol"] and 1 <= row["samples"] <= 3
    asleep = 100 - share(result, CPU_WAIT)
    assert any(row["object"] == "[kernel]" and row["total_percent"] > 0.9 * asleep
               for row in result["functions"])
    table = ptop.run("profile", "--off-cpu", known_waits.path, 3).stdout
    assert "off the CPU" in table and "SECONDS     WAITS" in table and "<- wait_on_pipe" in table


@needs_root
@pytest.mark.parametrize("known_waits", ["known-waits", "known-waits-fp"], indirect=True)
def test_threads_that_slept_from_before_the_start_count_in_full(ptop, known_waits):
    pid = sleeper(known_waits).pid
    result = profile(ptop, "--off-cpu", "-p", pid, "--duration", 0.3)
    assert result["samples"] == 2 and "2 waits began before" in str(result["notes"])
    assert result["events"] / 1e9 == pytest.approx(2 * result["duration"], rel=0.2)
    if os.uname().machine == "x86_64":  # on Arm the caller is in a register that /proc lacks
        assert result["whole_stacks"] == 1
        callers = {row["symbol"] for row in result["functions"]
                   if row["object"] == str(known_waits.path)}
        assert callers == {"wait_forever", "stay_asleep", "wait_for_input", "main", "_start"}
        for symbol in "wait_forever", "stay_asleep", "wait_for_input", "main":
            assert seconds_in(result, symbol) == pytest.approx(result["events"] / 2e9)
    assert profile(ptop, "--off-cpu", "-t", pid, "--duration", 0.1)["samples"] == 1


@needs_root
def test_a_wait_that_goes_on_at_the_end_counts(ptop, known_waits):
    process = sleeper(known_waits)
    sampler = attach(ptop, "--off-cpu", "--format", "json", "-t", process.pid)
    process.go()
    process.asleep()
    with pytest.raises(subprocess.TimeoutExpired):
        sampler.wait(0.3)
    sampler.send_signal(signal.SIGINT)
    result = result_of(sampler)
    assert 0.3 <= seconds_in(result, "wait_after_input") <= result["duration"] - 0.1


@sees_kernel
def test_folded_waits_are_in_microseconds(ptop):
    lines = ptop.run("profile", "--off-cpu", "--format", "folded", "sleep", 0.2).stdout.splitlines()
    assert 190_000 <= sum(int(line.split()[-1]) for line in lines if "nanosleep" in line) < 20e6


@sees_kernel
def test_a_thread_that_is_preempted_is_not_asleep(ptop, hot_spots):
    lines = ptop.run("profile", "--off-cpu", "--format", "folded", "taskset", "-c", CPU,
                     hot_spots.path, "thread=split=0.2", "split=0.2", "join").stdout.splitlines()
    waits = [line.rsplit(" ", 1) for line in lines if ";split;" in line]
    assert sum(int(time) for stack, time in waits if stack.endswith(f";{CPU_WAIT}")) > 200_000


@sees_kernel
def test_a_starved_task_waits_as_long_as_its_schedstat_says(ptop, hot_spots):
    """Its whole life as a busy task lies within the profile, so no wait is cut short."""
    hot_spots.start(f"cpu={CPU}", "say", "split=600").said()
    starved = hot_spots.start(f"cpu={CPU}", "say", "wait", "say", "split=0.2", "say", "wait")
    pid = starved.said()
    eventually(lambda: state_of(pid) == "S")
    os.setpriority(os.PRIO_PROCESS, pid, os.getpriority(os.PRIO_PROCESS, 0) + 3)
    sampler = attach(ptop, "--off-cpu", "--format", "json", "-p", pid)
    before = run_delay(pid)
    starved.go()
    starved.said()
    # The wait after the wake-up is part of the sleep, and is over by now.
    after_wake_up = run_delay(pid) - before
    starved.said()
    eventually(lambda: state_of(pid) == "S")
    delay = run_delay(pid) - before
    sampler.send_signal(signal.SIGINT)
    result = result_of(sampler)
    assert delay > 0.2
    assert 0.95 * delay - after_wake_up <= preempted_seconds(result) <= 1.05 * delay
    assert seconds_in(result, "split") > 0.8 * preempted_seconds(result)
    assert share(result, "seventy") == 0


@sees_kernel
def test_a_task_that_was_starved_before_the_start_waits_from_the_start(ptop, hot_spots):
    """Beside a busy task, one of the idle class gets 0.3% of the CPU, and often no turn at all."""
    hot_spots.start(f"cpu={CPU}", "say", "split=600").said()
    pid = hot_spots.start(f"cpu={CPU}", "say", "other=600").said()
    os.sched_setscheduler(pid, os.SCHED_IDLE, os.sched_param(0))
    result = profile(ptop, "--off-cpu", "-p", pid, "--duration", 0.5)
    assert share(result, CPU_WAIT) > 99
    assert preempted_seconds(result) > 0.9 * result["duration"]


@pytest.mark.skipif(PARANOID != 2, reason="needs a user who may sample only user mode")
def test_without_the_privilege_it_says_what_is_needed(ptop):
    output = ptop.run("profile", "--off-cpu", "sleep", 0.1, status=1, **AS_NOBODY)
    assert output.stdout == "" and "CAP_PERFMON" in output.stderr
    assert "perf_event_paranoid=1" in output.stderr


@pytest.mark.parametrize("arguments, status, words", [
    ("-e cs true", 2, "leave out -e"),
    ("-F 99 true", 2, "leave out -e"),
    ("--format perf true", 2, "no lengths of waits"),
    ("-C 0", 1, "is on no CPU"),
])
def test_wrong_requests(ptop, arguments, status, words):
    assert words in ptop.run("profile", "--off-cpu", *arguments.split(), status=status).stderr
