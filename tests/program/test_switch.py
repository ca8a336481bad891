"""What only the switch engine can do. test_counting.py has what both engines must."""

import json
import os
import re
import signal
import subprocess

import pytest

from support.programs import (AS_NOBODY, alone, needs_isolation, needs_perf, needs_root, perf_stat,
                              rows, statuses, stolen_seconds, total)

pytestmark = pytest.mark.usefixtures("bpf")
SWITCH = ("--engine", "switch", "-e", "page-faults")
THOUSAND = ["sh", "-c", "i=0; while [ $i -lt 1000 ]; do /bin/true $i; i=$((i+1)); done"]


@needs_perf
@alone
def test_a_thousand_short_processes_all_appear(ptop):
    frames = ptop.frames(*SWITCH, "-d", "0.2", "--", *THOUSAND, env={"LC_ALL": "C"})
    ended = rows(frames, command="true", exited=True)
    assert sorted(row["cmdline"] for row in ended) == sorted(f"/bin/true {i}" for i in range(1000))
    assert {row["ppid"] for row in ended} == {rows(frames, command="sh")[-1]["pid"]}
    assert total(rows(frames), "page-faults") == pytest.approx(
        perf_stat("page-faults", *THOUSAND)[0], rel=0.02)
    assert statuses(rows(frames), "page-faults") == {"exact"}


def test_threads_that_come_and_go_are_all_counted(ptop, workload):
    found = rows(ptop.frames(*SWITCH, "-H", "--", workload.path, "repeat=400:thread=faults=200",
                             "join"))
    faults = {}
    for row in found:
        faults[row["tid"]] = faults.get(row["tid"], 0) + row["counters"]["page-faults"]["value"]
    del faults[found[0]["pid"]]
    assert len(faults) == 400 and all(200 <= count < 220 for count in faults.values())


@alone
def test_both_engines_agree_on_steady_work(ptop, workload):
    target = workload.start("say", "wait", "repeat=100:faults=500+naps=5", "say", "pause")
    target.asleep()
    streams = [ptop.stream("--engine", engine, "-p", target.pid, "-d", "0.2", "-e",
                           "page-faults,context-switches") for engine in ("task", "switch")]
    assert [stream.frame()["engine"] for stream in streams] == ["task", "switch"]
    stolen = stolen_seconds()
    target.go()
    target.asleep()
    runs = [stream.frames_to_now() for stream in streams]
    stolen = stolen_seconds() - stolen

    def over_time(frames, metric):
        return sum(row["metrics"][metric] * frame["interval"]
                   for frame in frames for row in frame["rows"])
    for metric, tolerance in (("fault_rate", 1e-6), ("switch_rate", 0.01),
                              ("voluntary_rate", 1e-6), ("forced_rate", 1e-6)):
        assert over_time(runs[1], metric) == pytest.approx(over_time(runs[0], metric), tolerance)
    # The scheduler's clock leaves out what a hypervisor takes.
    assert over_time(runs[1], "cpu") == pytest.approx(over_time(runs[0], "cpu"), 0.3)
    # The switch engine times each of the 500 waits from the wake-up. The kernel's figure leaves
    # out the tens of microseconds in which an idle CPU comes to, and what is stolen meanwhile.
    more_seconds = (over_time(runs[1], "run_wait") - over_time(runs[0], "run_wait")) / 100
    assert -0.005 <= more_seconds <= 0.005 + 500 * 50e-6 + stolen


@needs_isolation
@alone
def test_the_books_balance(ptop, workload):
    stream = ptop.stream("--engine", "switch", "-e", "page-faults,task-clock", "-d", "0.2")
    stream.frame()
    workload.run("repeat=300:join+fork=faults=300", "join")
    frames = stream.frames_to_now()
    assert total(rows(frames), "page-faults") > 90000
    for event in "page-faults", "task-clock":
        assert total(rows(frames), event) == pytest.approx(
            sum(frame["cpu_totals"][event] for frame in frames), rel=0.02)
    assert {row["pid"] for row in rows(frames) if row["kind"] != "process"} == {None}


@needs_isolation
@alone
def test_no_row_has_more_switches_than_the_kernel_made(ptop):
    def made():
        return next(int(line.split()[1]) for line in open("/proc/stat") if line.startswith("ctxt"))
    before = made()
    frames = ptop.frames("--engine", "switch", "--screen", "software", "-d", "0.5", "-n", "4")
    assert 0 < sum((row["metrics"]["voluntary_rate"] + row["metrics"]["forced_rate"])
                   * frame["interval"] for frame in frames for row in frame["rows"]
                   if row["metrics"]["cpu"]) <= made() - before


def test_other_namespaces_are_one_row_and_pids_are_ones_own(ptop, workload):
    busy = workload.start("say", "storm=30")
    busy.said()
    result = subprocess.run(["unshare", "-pf", "--mount-proc", *ptop.command(
        *SWITCH, "--format", "json", "-n", "1", "-d", "0.3")], capture_output=True,
        env={**os.environ, "ASAN_OPTIONS": "detect_leaks=0"})
    if result.stderr.startswith(b"unshare"):
        pytest.skip("cannot make a PID namespace")
    frames = [json.loads(result.stdout)]
    assert [(row["pid"], row["command"]) for row in rows(frames, kind="process")] == [(1, "ptop")]
    assert total(rows(frames, kind="outside"), "page-faults") > 1000


@alone
def test_a_task_that_never_leaves_its_cpu_is_charged_in_each_frame(ptop, workload):
    stream = ptop.stream(*SWITCH, "-d", "0.05", "--", workload.path, "spin=60")
    frames = [stream.frame() for _ in range(6)]
    stream.terminate()
    stream.remaining_frames()
    assert all(0 < row["metrics"]["cpu"] < 110 for row in rows(frames)) and len(rows(frames)) == 6


@alone
def test_a_full_table_is_reported_and_loses_no_count(ptop, workload):
    target = workload.start("pin=0", "say", "wait", "repeat=9000:join+fork=faults=10", "join",
                            "say", "pause")
    target.said()
    stream = ptop.stream(*SWITCH, "-d", "0.2", *([] if os.getenv("PTOP_ISOLATED") else
                                                 ["-p", target.pid]))
    stream.frame()
    stream.send_signal(signal.SIGSTOP)
    target.go()
    target.said()
    stream.send_signal(signal.SIGCONT)
    frames = stream.frames_to_now()
    [full] = [frame for frame in frames if frame["overflowed"]]
    assert total(rows([full], kind="unattributed"), "page-faults") > 10 * 800
    assert statuses(rows([full], pid=target.pid), "page-faults") == {"partial"}
    if os.getenv("PTOP_ISOLATED"):
        assert total(rows(frames), "page-faults") == pytest.approx(
            sum(frame["cpu_totals"]["page-faults"] for frame in frames), rel=0.02)


@pytest.mark.parametrize("kind, names", [
    ("name", {"sh": 1, "workload": 1, "child": 20, "true": 2}),
    ("subtree", {"sh": 1, "sh > workload": 1, "sh > workload > child": 20, "sh > true": 2})])
def test_totals_over_the_run(ptop, workload, kind, names):
    script = f"{workload.path} repeat=20:fork=name=child+faults=1000 join; /bin/true; /bin/true; :"
    [frame] = ptop.frames(*SWITCH, "-d", "60", "--totals", kind, "--", "sh", "-c", script)
    assert {row["command"]: row["processes"] for row in frame["rows"]} == names
    faults = {row["command"].split()[-1]: total([row], "page-faults") for row in frame["rows"]}
    assert 20000 <= faults["child"] < 22000
    assert (faults["sh"] > faults["workload"] > faults["child"]) == (kind == "subtree")


def test_the_screen_folds_exited_processes_and_totals_them(terminal, ptop, workload):
    screen = terminal(ptop, "--engine", "switch", "-d", "0.3", "--", workload.path,
                      "repeat=99999:join+sleep=0.01+fork=name=cc1")
    screen.until("cc1 ×")
    screen.click("Counters")
    screen.until("switch engine (chosen)")
    screen.click("Tasks")
    screen.press("T", "T")
    # A child that a frame catches before it takes its name adds a row under its parent's name.
    screen.until(lambda: "PROCS" in screen.text and re.search("[├└]─ cc1", screen.text))
    screen.press("q")
    screen.wait()
    assert b"workload > cc1" in screen.output


def test_threads_that_end_while_the_screen_changes_leave_no_row(terminal, ptop, workload):
    screen = terminal(ptop, "--engine", "switch", "-H", "-d", "0.2", "--", workload.path,
                      "repeat=60:join+thread=name=brief+naps=30", "join", "name=over", "pause")
    while "over " not in "".join(screen.lines[6:-2]):
        screen.press("2")
        screen.read(0.2)
    screen.until(lambda: "brief" not in screen.text)
    screen.press("q")
    screen.wait()


@alone
def test_auto_says_which_engine_and_why(ptop, ini):
    def choice(*options, **how):
        frame = ptop.frames("-n", "1", "-d", "0.05", *options, **how)[0]
        return f"{frame['engine']}: {frame['engine_reason']}"
    assert choice("--config", ini("[ptop]\nmax_switch_cost = 100"), "--", "true").startswith(
        "switch: reading counters at each switch takes")
    assert "over the limit of 0%" in choice("--config", ini("[ptop]\nmax_switch_cost = 0"), "--",
                                            "true")
    assert choice("-p", os.getpid()).startswith("task: -p")
    assert json.loads(ptop.run("doctor", "--json", status=None).stdout)["engines"] == {
        "task": "all", "switch": "all"}


@needs_root
def test_an_ordinary_user_cannot_name_it(ptop):
    assert "CAP_BPF" in ptop.run("--engine", "switch", "-n", "1", status=1, **AS_NOBODY).stderr


def test_descriptors_do_not_grow_with_tasks_and_a_kill_unloads_it(ptop, workload):
    stream = ptop.stream(*SWITCH, "-d", "0.1", "--", workload.path, "repeat=300:thread=wake=20",
                         "wait")
    stream.frames_to_now()
    directory = f"/proc/{stream.pid}/fdinfo"
    assert len(os.listdir(directory)) <= os.cpu_count() + 34
    programs = {line.split()[1] for name in os.listdir(directory)
                for line in open(f"{directory}/{name}") if line.startswith("prog_id")}
    assert len(programs) == 8
    stream.kill()
    stream.wait()
    assert workload.run(*(f"unloaded={program}" for program in programs))
