"""`ptop profile` on known work."""

import json
import os
import pathlib
import re
import resource
import shutil
import signal
import subprocess

import pytest

from support.profiles import CLOCK, assert_split, attach, profile, result_of, samples, share
from support.programs import AS_NOBODY, NOBODY, PARANOID, alone, eventually, needs_root, state_of

JSON = ("--format", "json")
STATUS = pathlib.Path("/proc/self/status")
OWN_FAULTS = 6  # each of three tasks may also fault on the function's code and on its stack
named = pytest.mark.usefixtures("symbols")


@named
def test_a_70_30_split_comes_out_within_3_points(ptop, hot_spots):
    result = profile(ptop, *CLOCK, "--", hot_spots.path, "split=1")
    assert_split(result)
    assert (result["version"], result["event"], result["lost"]) == (1, "cpu-clock:u", 0)
    assert result["samples"] == sum(function["samples"] for function in result["functions"])
    assert result["functions"][0]["object"] == str(hot_spots.path)
    assert sum(function["percent"] for function in result["functions"]) == pytest.approx(100)


@pytest.mark.parametrize("options, expected", [((), 4000), (("-F", 500), 500),
                                               (("-c", 1_000_000), 1000)])
def test_the_rate_is_as_asked(ptop, hot_spots, options, expected):
    result = profile(ptop, "-e", "cpu-clock", *options, hot_spots.path, "other=0.5")
    if result["throttled"] or result.get("frequency", expected) < expected:
        pytest.skip("the kernel has lowered its limit on sampling")
    assert 0.6 * expected < 2 * result["samples"] < 1.6 * expected


def test_the_default_event_is_cycles_or_else_the_clock(ptop, hot_spots):
    doctor = json.loads(ptop.run("doctor", "--json", status=None).stdout)
    [cycles] = [event for event in doctor["events"] if event["event"] == "cycles"]
    result = profile(ptop, hot_spots.path, "other=0.1")
    can_sample = cycles["status"] == "ok" and "cannot sample" not in str(result["notes"])
    assert result["event"] == ("cycles" if can_sample else "cpu-clock")
    assert can_sample or all(function["ipc"] is None for function in result["functions"])


@named
def test_faults_show_in_the_function_that_has_them(ptop, hot_spots):
    steps = hot_spots.path, "other=0.1", "faults=50000"
    assert share(profile(ptop, "-e", "page-faults", *steps), "touch_pages") > 97
    [hottest, *_] = profile(ptop, "-e", "page-faults", "-c", 50, *steps)["functions"]
    assert hottest["symbol"] == "touch_pages" and abs(hottest["events"] - 50000) <= 50 * 8


@named
def test_a_commands_threads_and_children_are_followed(ptop, hot_spots):
    result = profile(ptop, "-e", "page-faults:u", "-c", 1, "sh", "-c",
                     f"{hot_spots.path} thread=faults=1000 fork=faults=200 join faults=30; true")
    assert 1230 <= samples(result, "touch_pages") <= 1230 + OWN_FAULTS


@named
def test_a_process_is_followed_into_old_and_new_threads_and_children(ptop, hot_spots):
    target = hot_spots.start("thread=wait", "say", "wait", "thread=faults=1000", "fork=faults=200",
                             "join", "faults=30")
    sampler = attach(ptop, *JSON, "-e", "page-faults:u", "-c", 1, "-p", target.said())
    target.stdin.close()
    assert 1230 <= samples(result_of(sampler), "touch_pages") <= 1230 + OWN_FAULTS


@named
def test_one_thread_alone(ptop, hot_spots):
    target = hot_spots.start("thread=split=60", "thread=other=60", "say", "join")
    pid = target.said()
    first, second = sorted({int(tid) for tid in os.listdir(f"/proc/{pid}/task")} - {pid})
    results = [profile(ptop, *CLOCK, "-t", tid, "--duration", 0.5) for tid in (first, second)]
    assert sorted(round(share(result, "other"), -1) for result in results) == [0, 100]
    assert f"use -p {pid}, or -t {first}" in ptop.run("profile", "-p", first, status=1).stderr


@named
def test_a_process_whose_first_thread_has_ended(ptop, hot_spots):
    target = hot_spots.start("thread=other=60", "leave")
    eventually(lambda: state_of(target.pid) == "Z")
    result = profile(ptop, *CLOCK, "-p", target.pid, "--duration", 0.5)
    assert share(result, "other") > 95 and result["duration"] >= 0.5


@named
def test_callers(ptop, hot_spots):
    # In a function's prologue, frame pointers skip its caller. So `seventy` is entered only once.
    arguments = *CLOCK, "-g", "--duration", 0.3, hot_spots.path, "split=inf"
    result = profile(ptop, *arguments)
    [caller] = result["functions"][0]["callers"]
    assert (caller["symbol"], caller["samples"]) == ("split", samples(result, "seventy"))
    table = ptop.run("profile", *arguments).stdout
    assert re.search(r"^[\d,]+ samples of cpu-clock:u, user mode, 0 lost", table)
    assert re.search(r"\d% +\d+ .* hot-spots +seventy\n.* <- split <- run_step <- main", table)


@named
def test_folded_stacks(ptop, hot_spots):
    # The margin is four standard deviations of a share of 4,000 samples.
    output = ptop.run("profile", *CLOCK, "--format", "folded", hot_spots.path, "say", "split=4")
    stacks = {stack: int(count) for stack, count
              in (line.rsplit(" ", 1) for line in output.stdout.splitlines())}
    [hottest] = [stack for stack in stacks if stack.endswith(";main;run_step;split;seventy")]
    assert hottest.startswith("hot-spots;")
    assert abs(100 * stacks[hottest] / sum(stacks.values()) - 70) <= 3
    assert re.fullmatch(r"\d+", output.stderr.splitlines()[0])  # the command's own output


def test_a_sleeper_is_idle_and_ctrl_c_ends_the_sampling(ptop, hot_spots):
    target = hot_spots.start("say", "wait")
    pid = target.asleep()
    sampler = attach(ptop, *JSON, *CLOCK, "-p", pid)
    sampler.send_signal(signal.SIGINT)
    assert result_of(sampler)["functions"] == []
    assert "it did not run" in ptop.run("profile", "-p", pid, "--duration", 0.1).stdout
    assert target.poll() is None


@named
def test_lost_samples_are_counted_and_mark_the_shares(ptop, hot_spots):
    target = hot_spots.start("say", "wait", "faults=100000", "say", "wait")
    pid = target.said()
    samplers = [attach(ptop, "--format", form, "-e", "page-faults:u", "-c", 1, "-p", pid)
                for form in ("json", "table")]
    for sampler in samplers:
        sampler.send_signal(signal.SIGSTOP)
    target.go()
    target.said()
    for sampler in samplers:
        sampler.send_signal(signal.SIGCONT)
    target.go()
    result = result_of(samplers[0])
    assert result["status"] == "partial" and result["lost"] > 0
    assert 100000 <= result["lost"] + result["samples"] < 100200
    assert re.search(r"samples were lost.*\*\d+\.\d%", samplers[1].stdout.read().decode(), re.S)


def test_threads_beyond_the_descriptors_are_marked(ptop, hot_spots):
    target = hot_spots.start(*200 * ["thread=wait"], "say", "other=60")
    limit = 30 + 5 * os.cpu_count()
    result = profile(ptop, *CLOCK, "-p", target.said(), "--duration", 0.2, preexec_fn=lambda:
                     resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limit)))
    assert result["status"] == "partial" and result["samples"]
    assert "threads are left out" in result["notes"][0]


@named
@pytest.mark.skipif(PARANOID > 2, reason="an ordinary user may not sample here")
@alone
def test_an_ordinary_user_with_no_memory_to_lock(ptop, hot_spots):
    result = profile(ptop, "-e", "cpu-clock", "-g", hot_spots.path, "split=4", **AS_NOBODY,
                     preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_MEMLOCK, (0, 0)))
    assert result["functions"][0]["callers"][0]["symbol"] == "split"
    if PARANOID == 2:
        assert result["mode"] == "user"
    assert abs(100 * share(result, "thirty") / share(result, object=str(hot_spots.path)) - 30) <= 3


@needs_root
def test_another_users_process_is_refused(ptop, hot_spots):
    target = hot_spots.start("say", "wait")
    error = ptop.run("profile", "-p", target.said(), status=1, **AS_NOBODY).stderr
    assert "cannot sample" in error and "root" in error


@needs_root
@pytest.mark.parametrize("through", [(), ("env",)], ids=["command", "later"])
def test_a_set_user_id_program_is_not_taken_for_idle(ptop, hot_spots, scratch, through):
    if os.statvfs(scratch).f_flag & os.ST_NOSUID or "NoNewPrivs:\t1" in STATUS.read_text():
        pytest.skip("set-user-id has no effect here")
    program = shutil.copy(hot_spots.path, scratch)
    os.chown(program, NOBODY, NOBODY)
    os.chmod(program, 0o4755)
    result = profile(ptop, *CLOCK, *through, program, "other=1")
    assert result["status"] == "partial" and "set-user-id" in str(result["notes"])
    assert "set-user-id" not in str(profile(ptop, *CLOCK, "sh", "-c", 300 * "/bin/true; "))


def test_the_status_is_the_commands(ptop, counting, scratch):
    ptop.run("profile", "--", "sh", "-c", "exit 7", status=7)
    ptop.run("profile", "--", "sh", "-c", "kill -9 $$", status=137)
    assert "cannot run" in ptop.run("profile", "--", scratch / "none", status=127).stderr
    assert profile(ptop, "--duration", 0.1, "--", "sleep", 600)["duration"] < 30


def test_output_to_a_file(ptop, hot_spots, scratch):
    printed = ptop.run("profile", *JSON, "--output", scratch / "out", hot_spots.path, "say",
                       "other=0.05").stdout
    assert printed.strip().isdigit() and json.loads((scratch / "out").read_text())["samples"]
    for form in "table", "perf":
        assert "No space left" in ptop.run("profile", "--format", form, "--output", "/dev/full",
                                           "true", status=1).stderr


def test_a_closed_pipe_ends_it(ptop, hot_spots):
    target = hot_spots.start("say", "other=600")
    sampler = ptop.start("profile", "--format", "perf", "-p", target.said(), stderr=subprocess.PIPE)
    assert sampler.stdout.read(8) in (b"PERFILE2", b"2ELIFREP")
    sampler.stdout.close()
    assert sampler.wait(30) == 0


def test_a_short_name_from_the_configuration(ptop, hot_spots, ini):
    path = ini("[events]\ntouches = page-faults\n")
    result = profile(ptop, "--config", path, "-e", "touches:u", "-c", 1, hot_spots.path,
                     "faults=500")
    assert result["event"] == "touches:u" and 500 <= result["samples"] < 1000


@pytest.mark.parametrize("arguments, status, words", [
    ("", 2, "nothing to profile"),
    ("-p 1 true", 2, "give one of"),
    ("-t 1,2", 2, "takes one id"),
    ("-p x", 2, "-p: "),
    ("-F 0 true", 2, "-F: "),
    ("-F 9 -c 9 true", 2, "give one"),
    ("--duration nan true", 2, "not a number of seconds"),
    ("--format fold true", 2, 'did you mean "folded"'),
    ("-e cylces true", 2, 'did you mean "cycles"'),
    ("-e cs,faults true", 2, "one event"),
    ("-e duration_time true", 1, "cannot sample duration_time"),
    ("-p 2147483647", 1, "there is no process"),
    ("--output /nowhere/x true", 1, "cannot write to /nowhere/x"),
])
def test_wrong_requests(ptop, arguments, status, words):
    assert words in ptop.run("profile", *arguments.split(), status=status).stderr


def test_a_counter_that_reads_zero_is_refused(sim):
    sim.scenario("rate * cycles 0")
    assert "does not count known work" in sim.run("profile", "-e", "cycles", "true",
                                                  status=1).stderr
