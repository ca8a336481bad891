"""The real kernel, with software events and known work."""

import os
import resource
import signal
import time

import pytest

from support.programs import (AS_NOBODY, PARANOID, alone, eventually, needs_isolation, needs_perf,
                              needs_root, perf_stat, rows, sleeps_of, state_of, statuses, total)

pytestmark = pytest.mark.usefixtures("counting")
FAULTS = ("-d", "0.1", "-e", "page-faults")
# What a thread faults in besides its known work: its stack, and code run for the first time.
SLACK = 40


@pytest.fixture(params=["task", "switch"])
def ptop(request, ptop):
    """Every test here holds for both engines, unless it is marked `task_engine`."""
    if request.param == "switch":
        request.getfixturevalue("bpf")
    ptop.options = ["--engine", request.param]
    return ptop


task_engine = pytest.mark.parametrize("ptop", ["task"], indirect=True)


def assert_faults(some_rows, known):
    assert known <= total(some_rows, "page-faults") <= known + SLACK


def attach(ptop, target, *options, **how):
    stream = ptop.stream("-p", target.pid, *options, **how)
    stream.frame()
    return stream


def work(target, stream):
    """Lets the target do its next part, and gives the frames that cover it."""
    target.go()
    target.said()
    return stream.frames_to_now()


@needs_perf
def test_a_command_counts_as_in_perf_stat(ptop, workload):
    command = workload.command("faults=20000", "sleep=0.25", "faults=20000")
    frames = ptop.frames(*FAULTS, "--", *command)
    assert total(rows(frames), "page-faults") == pytest.approx(
        perf_stat("page-faults", *command)[0], abs=20)
    assert statuses(rows(frames), "page-faults") == {"exact"}
    assert [row["exited"] for row in rows(frames)][-2:] == [False, True]


@needs_perf
@task_engine
def test_short_lived_children_are_left_in_a_remainder(ptop):
    command = ["sh", "-c", "i=0; while [ $i -lt 300 ]; do /bin/true; i=$((i+1)); done"]
    frames = ptop.frames(*FAULTS, "--", *command)
    assert total(rows(frames), "page-faults") == pytest.approx(
        perf_stat("page-faults", *command)[0], rel=0.03)
    assert {row["pid"] for row in rows(frames, kind="unattributed")} == {None}


def test_cpu_time_adds_up_to_the_kernels_account(ptop, workload):
    target = workload.start("say", "wait", "spin=0.4", "say", "wait")
    target.said()
    stream = attach(ptop, target, "-d", "0.1", "-e", "task-clock")
    frames = work(target, stream)
    target.go()
    usage = os.wait4(target.pid, 0)[2]
    seconds = sum(row["metrics"]["cpu"] / 100 * frame["interval"]
                  for frame in frames for row in frame["rows"])
    assert seconds == pytest.approx(usage.ru_utime + usage.ru_stime, abs=0.02)
    assert total(rows(frames), "task-clock") / 1e9 >= seconds * 0.95


def test_memory_follows_a_process_up_and_down(ptop, workload, ini):
    target = workload.start("say", "wait", "chase=1", "say", "wake=100")
    target.said()
    stream = ptop.start("-p", target.pid, "-d", "0.2", "--format", "csv", "--screen", "s",
                        "--config", ini("[screen s]\ncolumns = pid, rss"))
    assert stream.line().startswith("time,pid,rss")
    target.go()
    while int(stream.line().split(",")[2]) < 32 << 20:
        pass
    target.said()
    now = time.time()
    while float((line := stream.line().split(","))[0]) < now + 0.1:
        pass
    assert int(line[2]) < 8 << 20


def test_threads_sum_into_their_process(ptop, workload):
    target = workload.start("repeat=3:thread=wait+faults=3000+say+pause", "say", "pause")
    target.said()
    by_process = attach(ptop, target, *FAULTS)
    by_thread = attach(ptop, target, *FAULTS, "-H")
    for _ in range(3):
        target.go()
    tids = [target.said() for _ in range(3)]
    threads = by_thread.frames_to_now()
    process = rows(by_process.frames_to_now())
    for tid in tids:
        assert_faults(rows(threads, tid=tid), 3000)
    assert total(process, "page-faults") == total(rows(threads), "page-faults")
    assert statuses(process, "page-faults") == {"exact"}


@task_engine
def test_a_thread_born_after_the_attach_is_counted_once(ptop, workload):
    target = workload.start("say", "wait", "thread=name=late+faults=500+say+wait+faults=4000+say"
                            "+pause", "pause")
    target.said()
    stream = attach(ptop, target, *FAULTS, "-H")
    first = rows(work(target, stream), command="late")
    assert first[0]["counters"]["page-faults"]["status"] in ("partial", "unmonitored")
    later = work(target, stream)
    assert_faults(rows(later, command="late"), 4000)
    assert total(rows(later, tid=target.pid), "page-faults") == 0


@task_engine
def test_threads_that_come_and_go_make_the_process_partial(ptop, workload):
    target = workload.start("say", "wait", "repeat=400:thread=faults=200", "join", "say", "pause")
    target.said()
    frames = work(target, attach(ptop, target, "-d", "1", "-e", "page-faults"))
    assert "partial" in statuses(rows(frames), "page-faults")
    assert total(rows(frames), "page-faults") < 400 * (200 + SLACK)


def test_a_thread_that_ends_keeps_its_last_counts(ptop, workload):
    target = workload.start("thread=say+wait+faults=2500", "join", "say", "pause")
    tid = target.said()
    frames = work(target, attach(ptop, target, *FAULTS, "-H"))
    assert_faults(rows(frames, tid=tid), 2500)
    assert rows(frames, tid=tid)[-1]["exited"]
    assert not rows(frames[-1:], tid=tid)


def test_a_process_outlives_its_first_thread(ptop, workload):
    target = workload.start("thread=say+wait+faults=2000+say+pause", "leave")
    target.said()
    eventually(lambda: state_of(target.pid) == "Z")
    frames = work(target, attach(ptop, target, *FAULTS))
    assert_faults(rows(frames), 2000)
    assert not rows(frames, exited=True)


def test_the_monitor_ends_with_its_last_target(ptop, workload):
    target = workload.start("say", "wait", "faults=2500")
    target.said()
    stream = attach(ptop, target, *FAULTS)
    target.go()
    target.wait()
    last = rows(stream.remaining_frames())
    assert_faults(last, 2500)
    assert last[-1]["exited"] and stream.wait() == 0


@pytest.mark.parametrize("steps", [["say", "wait", "exec"], ["thread-exec"]])
def test_exec_gives_a_new_name_and_counting_goes_on(ptop, workload, scratch, steps):
    os.symlink(workload.path, scratch / "second")
    second = [scratch / "second", "spin=0.3", "say", "wait", "faults=3000", "say", "pause"]
    target = workload.start(*steps, *second)
    target.said()
    stream = attach(ptop, target, *FAULTS)
    renamed = rows(work(target, stream))[-1]
    assert renamed["command"] == "second" and renamed["cmdline"].endswith("say pause")
    assert_faults(rows(work(target, stream)), 3000)


@needs_root
@task_engine
def test_a_setuid_exec_and_an_end_in_one_interval(ptop, workload, setuid):
    target = workload.start("say", "wait", "exec", setuid, "repeat=10:faults=2000", "say", "wait")
    target.said()
    stream = attach(ptop, target, "-d", "3", "-e", "page-faults")
    target.go()
    target.said()
    # ptop sees the new name when it wakes between frames. It must not see the process as a zombie.
    before = sleeps_of(stream.pid)
    eventually(lambda: sleeps_of(stream.pid) >= before + 2)
    stream.send_signal(signal.SIGSTOP)
    target.go()
    target.wait()
    stream.send_signal(signal.SIGCONT)
    last = rows(stream.remaining_frames())[-1]
    assert last["command"] == "setuid" and last["metric_status"]["cpu"] == "partial"
    assert last["counters"]["page-faults"]["status"] in ("partial", "unmonitored")


@needs_root
@task_engine
def test_counters_frozen_by_a_setuid_exec_are_marked_and_reopened(ptop, workload, setuid):
    target = workload.start("say", "wait", "exec", setuid, "spin=0.3", "say", "wait",
                            "faults=3000", "say", "pause")
    target.said()
    stream = attach(ptop, target, *FAULTS)
    during = rows(work(target, stream))
    assert statuses(during, "page-faults") & {"partial", "unmonitored"}
    assert_faults(rows(work(target, stream)), 3000)


@needs_root
@needs_isolation
def test_a_reused_pid_is_a_new_row(ptop, workload):
    first = workload.start("name=first", "wake=100")
    stream = ptop.stream("-d", "0.3", "-e", "page-faults")
    old = rows(stream.frames_until(lambda frame: rows([frame], command="first")), pid=first.pid)
    stream.send_signal(signal.SIGSTOP)
    first.kill()
    first.wait()
    with open("/proc/sys/kernel/ns_last_pid", "w") as file:
        file.write(str(first.pid - 1))
    second = workload.start("name=second", "say", "wake=100")
    assert second.said() == first.pid
    stream.send_signal(signal.SIGCONT)
    # The task engine attaches just after the frame that finds it, so the next can be partial.
    frames = [*stream.frames_to_now(), stream.frame()]
    assert rows(frames, command="first")[-1]["exited"]
    new = rows(frames, command="second")
    assert new[0]["start_time"] > old[-1]["start_time"] and not new[0]["exited"]
    assert new[-1]["counters"]["page-faults"]["status"] == "exact"


@needs_isolation
def test_the_first_frame_has_counts_and_no_sleepers(ptop, workload):
    busy = workload.start("say", "storm=30")
    asleep = workload.start("faults=100", "say", "pause")
    busy.said(), asleep.asleep()
    frames = ptop.frames("-n", "1", "-d", "0.3", "-e", "page-faults")
    assert statuses(rows(frames, pid=busy.pid), "page-faults") == {"exact"}
    assert not rows(frames, pid=asleep.pid)
    [row] = rows(ptop.frames("-n", "1", "--idle", *FAULTS), pid=asleep.pid)
    assert row["counters"]["page-faults"]["status"] == "idle"
    assert row["counters"]["page-faults"]["value"] == row["metrics"]["cpu"] == 0
    assert row["cmdline"].endswith("say pause")


def test_a_commands_orphans_are_watched_and_strangers_are_not(ptop, workload):
    stranger = workload.start("wake=100")
    script = (f"({workload.path} name=orphan wait faults=3000 name=done wait <&3 &) 3<&0; "
              f"exec {workload.path} name=parent pause")
    stream = ptop.stream(*FAULTS, "--idle", "--", "sh", "-c", script)
    frames = stream.frames_until(lambda frame: rows([frame], command="parent"))
    frames += stream.frames_until(lambda frame: rows([frame], command="orphan"))
    orphan = rows(frames, command="orphan")[0]["pid"]
    stream.go()
    frames += stream.frames_until(lambda frame: rows([frame], command="done"))
    stream.go()
    stream.terminate()
    frames += stream.remaining_frames()
    assert total(rows(frames, pid=orphan), "page-faults") >= 3000
    assert not rows(frames, pid=stranger.pid)


@task_engine
def test_an_ordinary_user_gets_switches_from_proc(ptop, workload):
    if PARANOID != 2:
        pytest.skip("needs perf_event_paranoid=2")
    target = workload.start("say", "wait", "naps=200", "faults=1000", "say", "pause", **AS_NOBODY)
    target.said()
    stream = attach(ptop, target, "-d", "0.1", "-e", "context-switches,page-faults,task-clock",
                    **AS_NOBODY)
    busy = [row for row in rows(work(target, stream)) if row["metrics"]["cpu"]]
    assert 200 <= total(busy, "context-switches") < 400
    assert_faults(busy, 1000)
    counters = busy[0]["counters"]
    assert counters["context-switches"]["source"] == "proc"
    assert counters["page-faults"]["mode"] == "user"
    assert "mode" not in counters["task-clock"] and "mode" not in counters["context-switches"]


@needs_root
@task_engine
@alone
def test_another_users_task_is_denied_but_has_its_cpu(ptop, workload):
    target = workload.start("say", "spin=30")
    target.said()
    [row] = rows(ptop.frames("-p", target.pid, "-n", "1", "-d", "0.3", "-e", "page-faults",
                             **AS_NOBODY))
    assert row["counters"]["page-faults"]["status"] == "denied"
    assert row["counters"]["page-faults"]["value"] is None
    assert row["metrics"]["cpu"] > 5


@task_engine
def test_few_descriptors_go_to_the_busiest(ptop, workload):
    target = workload.start("repeat=100:thread=wake=20", "thread=say+spin=30", "pause")
    busy = target.said()
    stream = attach(ptop, target, *FAULTS, "-H",
                    preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (20, 48)))
    frame = stream.frames_until(
        lambda frame: statuses(rows([frame], tid=busy), "page-faults") == {"exact"})[-1]
    assert 20 < frame["threads_watched"] < 48
    assert frame["threads_watched"] + frame["threads_waiting"] == 102
    assert "unmonitored" in statuses(rows(stream.frames_to_now()), "page-faults")


@needs_isolation
@task_engine
def test_descriptors_return_when_tasks_end(ptop, workload):
    stream = ptop.stream(*FAULTS)
    stream.frames_to_now()
    before = len(os.listdir(f"/proc/{stream.pid}/fd"))
    crowd = workload.start("repeat=50:thread=wake=50", "pause")
    stream.frames_until(lambda frame: frame["threads_watched"] > 50)
    crowd.kill()
    crowd.wait()
    stream.frames_until(lambda frame: frame["threads_watched"] < 10)
    # The survivors keep their files of /proc open for one frame after a crowded one.
    stream.frame()
    stream.frames_to_now()
    assert len(os.listdir(f"/proc/{stream.pid}/fd")) <= before + 5


@needs_root
def test_a_cpu_counts_the_work_pinned_to_it(ptop, workload):
    cpu = max(os.sched_getaffinity(0))
    target = workload.start(f"pin={cpu}", "say", "wait", "faults=50000", "say", "pause")
    target.said()
    stream = ptop.stream("--view", "cpus", *FAULTS)
    assert len(stream.frame()["rows"]) == os.cpu_count()
    assert total(rows(work(target, stream), cpu_id=cpu), "page-faults") >= 50000


def test_frames_keep_the_beat(ptop):
    started = time.time()
    frames = ptop.frames("-p", os.getpid(), "-n", "3", "-d", "0.2")
    assert len(frames) == 3
    assert frames[0]["time"] - frames[0]["interval"] >= started
    for earlier, later in zip(frames, frames[1:]):
        assert later["time"] - earlier["time"] == pytest.approx(later["interval"], abs=0.02)
    assert sum(frame["interval"] for frame in frames) >= 0.55
