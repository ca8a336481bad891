"""The time screen: its bars, its drill-down, and verdicts on workloads whose waits are known."""

import fcntl
import os
import pathlib
import re
import signal
import subprocess
import sys
import tempfile

import pytest

from support.programs import AS_NOBODY, Program, alone, needs_root, rows
from support.recordings import parse
from test_waits import LAST_CPU, engine, quota, start, waiter, way  # noqa: F401

# flake8: noqa: F811
pytestmark = pytest.mark.usefixtures("counting")
TIME = ("--screen", "time", "-d", "0.3")
MEBIBYTE = 1 << 20


def until_verdict(stream, pid, pattern):
    """The first row of this process whose verdict matches, with the match."""
    def match(frame):
        return next(((row, found) for row in rows([frame], pid=pid)
                     if (found := re.search(pattern, row["verdict"]))), None)
    return match(stream.frames_until(match)[-1])


def line_of(screen, *parts):
    return next((line for line in screen.lines if all(part in line for part in parts)), "")


def test_contention_is_named_and_an_idle_pool_is_not(ptop, waiter, way):
    options, user = way
    stuck = start(waiter, "stuck", "stuck", "stuck", **user)
    pool = start(waiter, "pool", "pool", "pool", **user)
    stream = ptop.stream(*TIME, *options, "-p", f"{stuck.pid},{pool.pid}", **user)
    if not user:
        row, _ = until_verdict(stream, stuck.pid, "^waiter: 3 of 4 threads wait on a lock$")
        assert row["alerts"] == {"lock_wait": "bad"}
    row, _ = until_verdict(stream, pool.pid, "3 of 4 threads sleep on a futex")
    assert not row["alerts"] and "lock" not in row["verdict"]


def test_a_wait_for_a_lock_on_a_file_is_contention(ptop, engine, scratch):
    with open(scratch / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        blocked = subprocess.Popen(["flock", lock.name, "true"])
        row, _ = until_verdict(ptop.stream(*TIME, *engine, "-p", blocked.pid), blocked.pid,
                               "^flock: waits on a lock 100% of the time$")
    assert blocked.wait() == 0 and row["alerts"] == {"lock_wait": "bad"}


def test_a_stopped_task_is_not_said_to_sleep_on_a_timer(ptop, waiter, engine):
    timer = start(waiter, "timer")
    stream = ptop.stream(*TIME, *engine, "-p", timer.pid)
    stream.frame()
    os.kill(timer.pid, signal.SIGSTOP)
    until_verdict(stream, timer.pid, "did not run in this interval; is stopped by a signal")
    os.kill(timer.pid, signal.SIGCONT)
    until_verdict(stream, timer.pid, "^(?!.*stopped)")


@needs_root
def test_the_verdict_says_that_another_users_waits_are_unknown(ptop, waiter):
    timer = start(waiter, "timer")
    row, _ = until_verdict(ptop.stream(*TIME, **AS_NOBODY), timer.pid,
                           "what it waits for is unknown; another user's task needs root$")
    assert row["metrics"]["sleep"] is None


@needs_root
@alone
def test_a_quota_is_named_for_a_task_on_any_screen(ptop, terminal, workload, quota, engine):
    directory, _ = quota
    # With this weight, other work on the machine does not keep it from using up its quota.
    v1 = (directory / "cpu.shares").exists()
    (directory / ("cpu.shares" if v1 else "cpu.weight")).write_text("262144" if v1 else "10000")
    process = workload.start("name=web", "say", "spin=100")
    (directory / "cgroup.procs").write_text(str(process.said()))
    pattern = rf"web: throttled (9\d)% of the time: cgroup \S*/{directory.name} may use 0.05 CPUs"
    row, found = until_verdict(ptop.stream(*TIME, *engine, "-p", process.pid), process.pid, pattern)
    assert int(found[1]) == pytest.approx(row["metrics"]["throttled"], abs=1)
    screen = terminal(ptop, "--screen", "software", "-d", "0.3", *engine, "-p", process.pid)
    screen.until(lambda: re.search(pattern, screen.text))
    process.kill()
    process.wait()


@alone
def test_a_starved_task_is_told_whom_it_waits_behind(ptop, waiter, workload, bpf, scratch, zstd):
    workload.start("name=ffmpeg", f"pin={LAST_CPU}", "say", "spin=100").said()
    starved = start(waiter, "starved", cpu=LAST_CPU)
    stream = ptop.start("record", scratch / "file", *TIME, "--engine", "switch", "--format", "json")
    pattern = r"^waiter: waits for a CPU (9\d|100)% of the time, mostly behind ffmpeg$"
    row, _ = until_verdict(stream, starved.pid, pattern)
    stream.terminate()
    stream.wait()
    replayed = parse(ptop.run("replay", scratch / "file", "--format", "json").stdout)
    assert row["verdict"] in [row["verdict"] for row in rows(replayed, pid=starved.pid)]


@needs_root
def test_a_hint_in_the_configuration_replaces_the_cause(ptop, waiter, ini):
    stuck = start(waiter, "stuck")
    stream = ptop.stream(*TIME, "--config", ini("[metric lock_wait]\nhint = ask Ann"),
                         "-p", stuck.pid)
    until_verdict(stream, stuck.pid, r"^waiter: ask Ann \(LOCK ~?(99|100)")


@pytest.fixture
def disk():
    """A directory whose files reach storage."""
    with tempfile.TemporaryDirectory(dir="/var/tmp") as path:
        kind = subprocess.check_output(["stat", "-fc%T", path], text=True).strip()
        if kind not in ("ext2/ext3", "xfs") or not os.path.exists("/proc/self/io"):
            pytest.skip(f"{kind} may not count the bytes of each task")
        yield pathlib.Path(path)


WRITER = f"""
import os, sys
file = os.open(sys.argv[1], os.O_RDWR | os.O_CREAT)
print(os.getpid(), flush=True)
input()
os.write(file, bytes({8 * MEBIBYTE}))
os.fsync(file)
os.posix_fadvise(file, 0, 0, os.POSIX_FADV_DONTNEED)
os.pread(file, {8 * MEBIBYTE}, 0)
print(os.getpid(), flush=True)
input()
"""


def storage_bytes(pid):
    with open(f"/proc/{pid}/io") as file:
        return {line.split(":")[0]: int(line.split()[1]) for line in file}


def test_bytes_read_and_written(ptop, engine, disk, ini):
    python = Program(sys.executable, {})
    writer = python.start("-c", WRITER, disk / "file")
    config = ini("[screen bytes]\ncolumns = pid, read_rate, write_rate")
    try:
        stream = ptop.stream("--config", config, "--screen", "bytes", "-d", "0.1", *engine,
                             "-p", writer.asleep())
        stream.frames_to_now()
        before = storage_bytes(writer.pid)
        writer.go()
        writer.asleep()
        after = storage_bytes(writer.pid)
        frames = stream.frames_to_now()
    finally:
        python.stop_all()
    for metric, key in ("read_rate", "read_bytes"), ("write_rate", "write_bytes"):
        amount = sum(row["metrics"][metric] * frame["interval"] for frame in frames
                     for row in rows([frame], pid=writer.pid))
        assert 8 * MEBIBYTE <= after[key] - before[key] == pytest.approx(amount)


@pytest.mark.parametrize("env, futex, sleep", [({"NO_COLOR": "1"}, "-", "·"),
                                               ({"LC_ALL": "C"}, "-", ".")])
def test_a_bar_is_in_proportion_and_needs_no_colour(terminal, ptop, waiter, env, futex, sleep):
    pool = start(waiter, "pool", "pool", "pool")
    screen = terminal(ptop, *TIME, "-p", pool.pid, columns=80, lines=24, env=env)
    bar = screen.until(lambda: re.search(rf" ({futex}+)({re.escape(sleep)}+) +waiter", screen.text))
    assert len(bar[1]) + len(bar[2]) >= 12
    assert len(bar[2]) == pytest.approx((len(bar[1]) + len(bar[2])) / 4, abs=0.5)
    assert line_of(screen, f"{futex} futex", f"{sleep} sleep", "? unknown")


@needs_root
def test_the_drill_down_has_each_thread_s_past(terminal, ptop, waiter, engine):
    process = start(waiter, "stuck", "pool")
    screen = terminal(ptop, "--screen", "time", "-d", "0.1", *engine, "-p", process.pid,
                      columns=160, lines=50)
    screen.until("waiter")
    screen.press("enter")
    stuck, pool = process.tids
    screen.until(lambda: line_of(screen, "READ/s", "WRITE/s", "ACTIVITY", "HISTORY")
                 and re.search(r"×{10} +×{4,} ..", line_of(screen, f" {stuck} ", "─ "))
                 and re.search(r"-{10} +-{4,} ..", line_of(screen, f" {pool} ", "─ ")))
    screen.press("/", str(stuck), "enter")
    screen.until(lambda: f"ACTIVITY of thread {stuck}" in screen.text
                 and "waits on a lock 100% of the time" in screen.text)


def test_it_has_the_key_0_and_the_others_keep_theirs(terminal, sim, workload):
    screen = terminal(sim, "-d", "0.1", "-p", workload.start("say", "pause").said())
    screen.until("0 time 1 overview 2 software 3 branch")
    for key, title in ("2", "SLEEPS/s"), ("3", "BR-MPKI"), ("0", "SLEEP%"):
        screen.press(key)
        screen.until(title)


def test_printed_frames_have_the_bar_only_in_a_table(ptop, waiter):
    pool = start(waiter, "pool", "pool", "pool")
    arguments = (*TIME, "-n", 2, "-p", pool.pid)
    table = ptop.run("-b", *arguments, "-o", "TIME").stdout  # the bar's former title
    assert " ---------------..... waiter" in table and "(- asleep on a futex; . asleep)" in table
    assert ptop.run("--format", "csv", *arguments).stdout.splitlines()[0] == (
        "time,pid,user,cpu,run_wait,io_wait,lock_wait,sleep,throttled,command,status")
    assert "budget" not in ptop.frames(*arguments)[-1]["rows"][0]
