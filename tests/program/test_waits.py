"""Each thread's time budget, against workloads that time their own waits."""

import json
import os
import pathlib
import shutil

import pytest

from conftest import BUILD, program
from support.metrics import Server
from support.programs import (AS_NOBODY, NOBODY, alone, eventually, needs_isolation, needs_root,
                              rows, state_of, stolen_seconds)
from support.recordings import parse
from test_cgroups import family  # noqa: F401
from test_serve import libevent  # noqa: F401

pytestmark = pytest.mark.skipif(not os.path.exists("/proc/self/schedstat"),
                                reason="the workloads need schedstat to time themselves")
PARTS = ("cpu", "run_wait", "io_wait", "lock_wait", "sleep")
SCREEN = f"[screen budget]\ncolumns = pid, {', '.join(PARTS)}, throttled, contended, command"
LAST_CPU = max(os.sched_getaffinity(0))


@pytest.fixture
def waiter(scratch):
    yield from program(shutil.copy(BUILD / "tests/waiter", scratch), scratch)


@pytest.fixture
def budget(ini):
    return "--config", ini(SCREEN), "--screen", "budget"


@pytest.fixture(params=["switch", "task"])
def engine(request):
    if request.param == "switch":
        request.getfixturevalue("bpf")
    return "--engine", request.param


@pytest.fixture(params=["switch", "task", pytest.param("nobody", marks=needs_root)])
def way(request):
    """The options of the engine, and the user who runs both ptop and the workload."""
    if request.param == "switch":
        request.getfixturevalue("bpf")
    if request.param == "nobody":
        return ("--engine", "task"), AS_NOBODY
    return ("--engine", request.param), {}


@pytest.fixture
def quota(scratch):
    """A cgroup that may use 5% of a CPU, and a function that gives its seconds throttled."""
    for line in open("/proc/self/mountinfo"):
        fields = line.split()
        directory = pathlib.Path(fields[4]) / scratch.name
        control = directory.parent / "cgroup.subtree_control"
        if fields[-3] == "cgroup" and "cpu" in fields[-1].split(","):
            file, limit, key, scale = "cpu.cfs_quota_us", "2500", "throttled_time", 1e-9
        elif fields[-3] == "cgroup2" and "cpu" in control.read_text().split():
            file, limit, key, scale = "cpu.max", "2500 50000", "throttled_usec", 1e-6
        else:
            continue
        break
    else:
        pytest.skip("no cpu controller")
    try:
        directory.mkdir()
    except OSError as error:
        pytest.skip(f"cannot make a cgroup: {error}")
    if file == "cpu.cfs_quota_us":
        (directory / "cpu.cfs_period_us").write_text("50000")
    (directory / file).write_text(limit)

    def seconds():
        words = (directory / "cpu.stat").read_text().split()
        return int(words[words.index(key) + 1]) * scale
    yield directory, seconds
    for pid in (directory / "cgroup.procs").read_text().split():
        (directory.parent / "cgroup.procs").write_text(pid)
    directory.rmdir()


def own_times(process):
    process.go()
    return {int(tid): times for tid, times in json.loads(process.line()).items()}


def start(waiter, *kinds, cpu=None, **options):
    if cpu is not None:
        options["preexec_fn"] = lambda: os.sched_setaffinity(0, {cpu})
    process = waiter.start(*kinds, **options)
    process.tids = list(own_times(process))
    return process


def mean(frames, tid, metric):
    return sum((row["metrics"][metric] or 0) * frame["interval"] for frame in frames
               for row in rows([frame], tid=tid)) / sum(frame["interval"] for frame in frames)


def watch(stream, measure, count):
    """Frames, and what `measure` gave at their start and their end."""
    stream.frame()
    before = measure()
    frames = [stream.frame() for _ in range(count)]
    return frames, before, measure()


def assert_parts_add_up(some_rows, threads=1):
    assert some_rows
    for row in some_rows:
        assert sum(row["metrics"][part] for part in PARTS) == pytest.approx(
            100 * threads, abs=2 * threads), row


def assert_true_to_itself(ptop, budget, way, process):
    stream = ptop.stream(*budget, *way[0], "-H", "-d", "0.5", "-p", process.pid, **way[1])
    frames, before, after = watch(
        stream, lambda: {**own_times(process), "stolen": stolen_seconds()}, 4)
    for tid in process.tids:
        # A thread that no look has found blocked has unknown parts, which count as misses below.
        assert_parts_add_up([row for row in rows(frames, tid=tid) if frames[0]["engine"] == "switch"
                             or row["metric_status"]["sleep"] in ("exact", "scaled")])
        seconds = {key: after[tid][key] - before[tid][key] for key in before[tid]}
        truth = {part: 100 * seconds[part] / seconds["time"] for part in PARTS}
        # The task engine tells two causes apart by 100 to 400 looks, whose deviation is under 4.
        sampled = frames[0]["engine"] == "task" and rows(frames, tid=tid, command="mixed")
        # The workload counts a wait when it ends, so one that spans the start spoils its sum.
        own_error = abs(sum(truth.values()) - 100)
        # Its CPU clock stops while a hypervisor has the CPU, so it takes that time for a wait.
        own_error += 100 * (after["stolen"] - before["stolen"]) / seconds["time"]
        assert {part: mean(frames, tid, part) for part in PARTS} == pytest.approx(
            truth, abs=(16 if sampled else 5) + own_error)
    return frames


@alone
def test_a_pipe_a_timer_a_mutex_and_fsync(ptop, waiter, budget, way, scratch):
    if way[1]:
        os.chown(scratch, NOBODY, NOBODY)
    process = start(waiter, "pipe", "timer", "fsync", "mutex", "mutex", "mixed", "mixed",
                    cwd=scratch, **way[1])
    frames = assert_true_to_itself(ptop, budget, way, process)
    for tid in process.tids[3:]:
        assert mean(frames, tid, "contended") == pytest.approx(mean(frames, tid, "lock_wait"))
    assert {row["metric_status"]["sleep"] for row in rows(frames, command="timer")} == {
        "exact" if frames[0]["engine"] == "switch" else "scaled"}


@alone
@pytest.mark.usefixtures("bpf")
def test_a_kernel_lock_is_contention(ptop, waiter, budget):
    process = start(waiter, "mapper", "mapper", "mapper")
    frames = assert_true_to_itself(ptop, budget, (("--engine", "switch"), {}), process)
    assert sum(mean(frames, tid, "contended") for tid in process.tids) > 10


@alone
@pytest.mark.parametrize("screen", ["software", "budget"])
def test_a_starved_task_waits_in_every_frame(ptop, waiter, workload, budget, engine, screen):
    starved = start(waiter, "starved", cpu=LAST_CPU)
    for _ in range(3):
        workload.start("name=hog", f"pin={LAST_CPU}", "say", "spin=100").said()
    stream = ptop.stream(*budget, "--screen", screen, *engine, "-d", "0.25", "-p", starved.pid)
    frames = watch(stream, dict, 3)[0]
    for frame in frames:
        [metrics] = [row["metrics"] for row in frame["rows"]]
        assert metrics["cpu"] < 10
        assert metrics["cpu"] + metrics["run_wait"] == pytest.approx(100, abs=2)


@alone
@needs_isolation
def test_held_up_tasks_have_rows_and_idle_ones_do_not(ptop, waiter, workload, budget, engine):
    starved = start(waiter, "starved", cpu=LAST_CPU)
    workload.start("name=hog", f"pin={LAST_CPU}", "say", "spin=100").said()
    stuck, pool = start(waiter, "stuck", "stuck"), start(waiter, "pool", "pool")
    eventually(lambda: all(state_of(tid) == "S" for tid in (*stuck.tids, *pool.tids, pool.pid)))
    for frame in ptop.frames(*budget, *engine, "-d", "0.2", "-n", "3")[1:]:
        [waiting], [blocked] = rows([frame], pid=starved.pid), rows([frame], pid=stuck.pid)
        assert waiting["metrics"]["run_wait"] > 90 and waiting["alerts"]["run_wait"] == "bad"
        assert blocked["metrics"]["contended"] == pytest.approx(200, abs=0.1)
        assert blocked["alerts"]["lock_wait"] == "bad"
        assert not rows([frame], pid=pool.pid)


def test_an_idle_pool_shows_its_budget_and_is_no_contention(ptop, waiter, budget, way):
    pool = start(waiter, "pool", "pool", "pool", **way[1])
    eventually(lambda: all(state_of(tid) == "S" for tid in (*pool.tids, pool.pid)))
    [row] = ptop.frames(*budget, *way[0], "-d", "0.1", "-n", "2", "-p", pool.pid,
                        **way[1])[1]["rows"]
    assert row["metrics"] == pytest.approx(
        {"cpu": 0, "run_wait": 0, "throttled": 0, "io_wait": 0, "lock_wait": 300, "contended": 0,
         "sleep": 100})
    assert not row.get("alerts")


@needs_root
def test_another_user_s_sleep_is_unknown(ptop, waiter, budget):
    pool = start(waiter, "pool")
    [row] = ptop.frames(*budget, "-d", "0.1", "-n", "2", "-p", pool.pid, **AS_NOBODY)[1]["rows"]
    assert [row["metrics"][part] for part in PARTS] == [0, 0, None, None, None]


@alone
@needs_root
def test_a_quota_of_five_percent(ptop, waiter, budget, way, quota):
    directory, throttled_seconds = quota
    process = start(waiter, "spin", cpu=LAST_CPU, **way[1])
    (directory / "cgroup.procs").write_text(str(process.pid))
    stream = ptop.stream(*budget, *way[0], "-H", "-d", "0.5", "-p", process.pid, **way[1])
    frames, before, after = watch(stream, throttled_seconds, 4)
    # The kernel's own figure grows by a period at a time, so it is within 2.5 points itself.
    truth = 100 * (after - before) / sum(frame["interval"] for frame in frames)
    assert_parts_add_up(rows(frames, command="spin"))
    assert mean(frames, process.tids[0], "run_wait") == pytest.approx(95, abs=5)
    assert mean(frames, process.tids[0], "throttled") == pytest.approx(truth, abs=5)


@needs_root
def test_cgroups_hold_the_sums_of_their_threads(ptop, budget, engine, family):  # noqa: F811
    eventually(lambda: all(state_of(member.pid) == "S" for member in family.values()))
    frame = ptop.frames(*budget, *engine, "--view", "cgroups", "--idle", "-d", "0.1", "-n", "3")[2]
    assert [rows([frame], cgroup=path)[0]["metrics"]["sleep"] for path in family] == pytest.approx(
        [300, 100, 100])


@pytest.mark.usefixtures("zstd")
def test_a_recording_keeps_the_budget(ptop, waiter, budget, engine, scratch):
    process = start(waiter, "timer", "pool", "stuck")
    path = scratch / "waits.ptop"
    live = parse(ptop.run("record", path, *budget, *engine, "-b", "--format", "json", "-H", "-d",
                          "0.1", "-n", "3", "-p", process.pid).stdout)
    replayed = parse(ptop.run("replay", path, "--format", "json").stdout)
    assert rows(live[2:], command="pool")[0]["metrics"]["lock_wait"] == pytest.approx(100)
    assert [frame["rows"] for frame in replayed] == [frame["rows"] for frame in live]


def test_totals_hold_the_frames_that_were_slept_through(ptop, workload, budget, engine):
    sleeper = workload.start("say", "wake=4")
    sleeper.asleep()
    [frame] = ptop.frames(*budget, *engine, "--totals", "name", "-d", "0.1", "-n", "6", "-p",
                          sleeper.pid)
    assert_parts_add_up(frame["rows"])


@pytest.mark.usefixtures("libevent")
def test_serve_exports_the_waits(ptop, waiter, budget, engine):
    process = start(waiter, "stuck", "pool", "pool")
    server = Server(ptop, *budget, *engine, "-p", process.pid)
    server.samples_from_now()
    first, second = server.samples_from_now(), server.samples_from_now()

    def growth(name, *labels):
        key = (f"ptop_command_{name}_seconds_total", "waiter", *labels)
        return second[key] - first[key]
    elapsed = growth("wait", "sleep")
    assert elapsed > 0.05
    assert [growth("wait", "lock"), growth("contended"), growth("wait", "io"),
            growth("throttled")] == pytest.approx([3 * elapsed, elapsed, 0, 0])
