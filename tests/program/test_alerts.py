"""Alerts: their rules, their profiles and their programs, live and in a recording."""

import json
import os
import pathlib
import re
import shutil
import signal
import subprocess
import sys

import pytest

from support.metrics import Server
from support.programs import AS_NOBODY, NOBODY, eventually, needs_root, rows, state_of
from support.recordings import parse, records

pytestmark = pytest.mark.usefixtures("counting")
ROOT = pathlib.Path(__file__).parents[2]
OLD_RECORDING = ROOT / "tests/recordings/version-1.ptop"
# This holds for any process in any frame, however loaded the machine is.
ALWAYS = "[alert always]\nwhen = cpu >= 0\n"
FIRINGS, PROFILE = 30, 31


def fired(frames, key="fired"):
    return [each for frame in frames for each in frame.get(key, [])]


def script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


def log_until(process, text):
    lines = [process.line()]
    while text not in lines[-1]:
        lines.append(process.line())
    return lines


@pytest.fixture
def sleeper(workload):
    return workload.start("name=sleeper", "say", "wait").asleep()


@pytest.fixture
def profiled(ptop, hot_spots, ini, scratch, symbols, zstd):
    """A recording in which an alert took a profile, the frames that were printed, and the pid."""
    pid = hot_spots.start("say", "other=60").said()
    rules = ini("[alert hot]\nwhen = cpu > 0\nfor = 0.2s\nprofile = 1s")
    recorder = ptop.start("record", scratch / "a.ptop", "--format", "json", "-d", 0.1, "-p", pid,
                          "--config", rules, stderr=subprocess.DEVNULL)
    frames = recorder.frames_until(lambda frame: "profiles" in frame)
    recorder.send_signal(signal.SIGINT)
    frames += recorder.remaining_frames()
    assert recorder.wait() == 0
    hot_spots.stop_all()
    return scratch / "a.ptop", frames, pid


@pytest.mark.parametrize("view", [("--screen", "time"), ("-e", "context-switches"),
                                  ("--view", "cpus")])
def test_a_rule_is_counted_whatever_is_shown(ptop, workload, ini, view):
    target = workload.start("name=toucher", "say", "wait", "faults=3000", "wait")
    pid = target.asleep()
    rules = ini("[alert touch]\nwhen = page-faults > 0")
    monitor = ptop.stream(*view, "-d", 0.1, "-p", pid, "--config", rules, stderr=subprocess.PIPE)
    assert not fired([monitor.frame(), monitor.frame()])
    target.go()
    firing, = monitor.frames_until(lambda frame: "fired" in frame)[-1]["fired"]
    assert (firing["alert"], firing["pid"], firing["command"]) == ("touch", pid, "toucher")
    assert 0 < firing["value"] < 3100
    logged = monitor.stderr.readline().decode()
    assert f"alert touch: {pid} toucher has had page-faults > 0" in logged


def test_a_rule_has_hardware_events_counted_beside_a_list_of_others(sim, workload, ini):
    sim.scenario("counters 4")
    rules = ini("[alert ipc]\nwhen = ipc > 0 & cpu > 0")
    frames = sim.frames("-e", "page-faults", "-d", 0.1, "--config", rules, "--", workload.path,
                        "spin=0.3")
    frame = next(frame for frame in frames if "fired" in frame)
    assert frame["fired"][0]["value"] == rows([frame], kind="process")[0]["metrics"]["ipc"]


def test_each_scope_names_its_rows(ptop, ini, sleeper):
    rules = ini("[alert cpu]\nscope = cpu\nwhen = cpu >= 0\n"
                "[alert machine]\nscope = machine\nwhen = busy >= 0\n"
                "[alert waits]\nscope = machine\nwhen = voluntary_rate >= 0\n")
    frames = ptop.frames("-d", 0.1, "-n", 3, "-p", sleeper, "--config", rules)
    cpus = [row["cpu_id"] for row in ptop.frames("--view", "cpus", "--idle", "-d", 0.05, "-n",
                                                 1)[0]["rows"]]
    named = [each["cpu_id"] for each in fired(frames) if each["alert"] == "cpu"]
    assert sorted(named) == sorted(cpus)
    assert [(each["alert"], set(each) - {"status"}) for each in fired(frames)
            if each["alert"] != "cpu"] == [(name, {"alert", "value"})
                                           for name in ("machine", "waits")]


def test_a_rule_for_cgroups_has_them_counted_under_the_tasks(ptop, ini):
    if not ptop.run("--view", "cgroups", "-b", "-d", 0.05, "-n", 1, status=None).stdout:
        pytest.skip("no cgroup hierarchy is mounted")
    rules = ini("[alert any]\nscope = cgroup\nwhen = interval > 0")
    frames = ptop.frames("-d", 0.1, "-n", 2, "--config", rules)
    assert "/" in [each["cgroup"] for each in fired(frames)]
    assert "cgroup" not in {row["kind"] for frame in frames for row in frame["rows"]}


def test_a_rule_without_a_value_never_fires_and_says_why(sim, ini, sleeper):
    sim.scenario("counters 0")
    rules = ini("[alert stalls]\nwhen = instructions < 1e30")
    result = sim.run("--format", "json", "-d", 0.05, "-n", 6, "-p", sleeper, "--config", rules)
    assert not fired(parse(result.stdout))
    assert result.stderr.count('stalls: it cannot fire, because "instructions < 1e30"') == 1


@pytest.mark.parametrize("text, message", [
    ("for = 3s", ':1: [alert a] needs a line such as "when = cpu > 90"'),
    ("when = cpu", ":2: expected a comparison"),
    ("when = cpo > 1", ':2: unknown name "cpo" (did you mean "cpu"?)'),
    ("when = cpu > 1 or ipc < 1", ':2: comparisons are joined only by "and"'),
    ("when = limited > 1", ":2: this needs limited_time, which a task does not have (write "
                           '"scope = cgroup")'),
    ("when = busy > 1", 'add "scope = machine"'),
    ("when = cpu > 1\nfor = 3 weeks", ":3: expected a time"),
    ("when = cpu > 1\nprofile = 2m", ":3: expected a time up to 60 s"),
    ("when = cpu > 1\nscope = cgroups", '(did you mean "cgroup"?)'),
    ("when = cpu > 1\nrun = page", ":3: name the program by its full path"),
    ("when = cpu > 1\nrun = /bin/echo $PTOP_PID > /tmp/x", ":3: the program gets no shell"),
])
def test_a_wrong_rule_is_explained(ptop, ini, text, message):
    assert message in ptop.run("config", "--check", "--config", ini(f"[alert a]\n{text}"),
                               status=2).stderr


def test_the_built_in_rules_are_off_until_they_are_switched_on(ptop, ini, sleeper):
    names = re.findall(r"\[alert (\w+)\]\n(?:scope.*\n)?enabled = no", ptop.run("config").stdout)
    assert len(names) == (ROOT / "config/alerts.ini").read_text().count("\n[alert ") > 3
    every = ini("".join(f"[alert {name}]\nenabled = yes\n" for name in names))
    ptop.frames("-d", 0.05, "-n", 1, "-p", sleeper, "--config", every)
    own = ini("[alert spinning]\nwhen = cpu >= 0\nfor = 0\nprofile = 0")
    assert fired(ptop.frames("-d", 0.05, "-n", 2, "-p", sleeper, "--config", own))


def test_a_program_gets_names_as_values_and_nothing_of_ptops(ptop, workload, ini, scratch):
    name = "$(id);'\"a b"
    pid = workload.start(f"name={name}", "say", "wait").asleep()
    # It stays, so that what it was given can be read from outside.
    program = script(scratch / "page", f'printf "%s\\n" $$ "$PTOP_ALERT" "$PTOP_PID" '
                     f'"$PTOP_COMMAND" "$PTOP_VALUE" "$@" | sort -o {scratch}/new -m\n'
                     f"mv {scratch}/new {scratch}/said\nexec sleep 30")
    rules = ini(ALWAYS + f"run = {program} '*' \"two words\" a#b\ntimeout = 30s")
    with open(os.devnull) as extra:
        monitor = ptop.stream("-d", 0.1, "-p", pid, "--config", rules, stderr=subprocess.DEVNULL,
                              pass_fds=[extra.fileno()])
    eventually((scratch / "said").exists)
    own_pid, *said = (scratch / "said").read_text().splitlines()
    try:
        assert said == ["always", str(pid), name, "0", "*", "two words", "a#b"]
        proc = pathlib.Path("/proc", own_pid)
        eventually(lambda: (proc / "comm").read_text() == "sleep\n" and state_of(own_pid) == "S")
        assert [os.readlink(fd) for fd in (proc / "fd").iterdir()] == [os.devnull] * 3
        assert re.findall(r"(?:Cap(?:Inh|Prm|Eff|Amb)|SigBlk):\t0+\n",
                          (proc / "status").read_text())[4:]
        monitor.frames_to_now()
        assert state_of(own_pid) == "S"
    finally:
        os.kill(int(own_pid), signal.SIGKILL)


def test_the_deadline_holds_after_ptop_has_ended(ptop, ini, scratch, sleeper):
    program = script(scratch / "page", f"trap '' TERM\nsleep 60 &\necho $! > {scratch}/new\n"
                     f"mv {scratch}/new {scratch}/said")
    rules = ini(ALWAYS + f"run = {program}\ntimeout = 1500ms")
    ptop.frames("-d", 0.05, "-n", 2, "-p", sleeper, "--config", rules)
    eventually((scratch / "said").exists)
    eventually(lambda: state_of(int((scratch / "said").read_text())) in "XZ", 30)


@pytest.mark.parametrize("engine", ["task", "switch"])
def test_a_program_is_not_counted_as_part_of_the_command(ptop, workload, ini, scratch, request,
                                                         engine):
    if engine == "switch":
        request.getfixturevalue("bpf")
    program = script(scratch / "page", f"touch {scratch}/said\nsleep 0.5")
    monitor = ptop.stream("--engine", engine, "--idle", "-d", 0.05, "--config",
                          ini(ALWAYS + f"run = {program}"), "--", workload.path, "wait",
                          stderr=subprocess.DEVNULL)
    eventually((scratch / "said").exists)
    frames = monitor.frames_to_now() + monitor.frames_to_now()
    monitor.go()
    assert monitor.wait(30) == 0
    assert len({row["pid"] for row in rows(frames, kind="process")}) == 1


def test_a_program_that_fails_is_logged(ptop, ini, scratch, sleeper):
    (scratch / "bare").write_text("true")
    (scratch / "bare").chmod(0o755)
    expected = {"/bin/false": "exited with status 1", "/no/such": "could not start: No such file",
                f"{scratch}/bare": "could not start: Exec format error (a script needs",
                "/bin/sleep 60\ntimeout = 0.1": "was killed at its deadline"}
    rules = ini("".join(f"[alert a{i}]\nwhen = cpu >= 0\nrun = {run}\n"
                        for i, run in enumerate(expected)))
    monitor = ptop.start("-b", "--output", os.devnull, "-d", 0.1, "-p", sleeper, "--config", rules,
                         stderr=subprocess.STDOUT)
    log = "\n".join(monitor.line() for _ in range(2 * len(expected)))
    for run, message in expected.items():
        assert f"{run.split()[0]} {message}" in log


def test_a_crowd_is_bounded(ptop, workload, ini, scratch):
    crowd = workload.start("repeat=149:fork=wait", "say", "wait")
    parent = crowd.said()
    children = pathlib.Path(f"/proc/{parent}/task/{parent}/children").read_text().split()
    program = script(scratch / "page", f"echo $PTOP_PID >> {scratch}/said")
    result = ptop.run("--format", "json", "-d", 0.1, "-n", 3, "-p",
                      ",".join([str(parent), *children]), "--config",
                      ini(ALWAYS + f"run = {program}"))
    crowd.stdin.close()
    firings = fired(parse(result.stdout))
    assert (len(firings), firings[-1]["left_out"]) == (100, 50)
    assert len(result.stderr.splitlines()) == 12
    assert "it fired for 140 more" in result.stderr
    assert "the program was not run for 145 firings" in result.stderr
    eventually(lambda: (scratch / "said").exists()
               and len((scratch / "said").read_text().split()) == 5)


@needs_root
@pytest.mark.parametrize("flaw", ["owner", "mode", "folder owner", "folder mode", "link owner",
                                  "link target", "another file"])
def test_root_takes_a_program_only_from_its_own_files(ptop, ini, scratch, sleeper, flaw):
    rules = path = ini(ALWAYS + "run = /bin/true", "folder/rules.ini")
    if flaw.startswith("link"):
        path = scratch / "link.ini"
        path.symlink_to("folder/../folder/rules.ini")
    ptop.run("config", "--check", "--config", path)
    culprit = {"owner": rules, "mode": rules, "link owner": path}.get(flaw, rules.parent)
    if flaw == "another file":
        culprit = ini("[alert always]\nscope = machine", "ptop/ptop.ini")
    if "owner" in flaw:
        os.lchown(culprit, NOBODY, -1)
    else:
        culprit.chmod(culprit.stat().st_mode | 0o020)
    watch = "-b", "-d", 0.05, "-n", 1, "-p", sleeper, "--config", path
    error = ptop.run(*watch, status=2).stderr
    assert "no other user can change" in error and f"{culprit.name} " in error
    ptop.run("config", "--check", "--config", path, status=2)
    ptop.run("config", "--check", "--config", path, **AS_NOBODY)
    rules.write_text(ALWAYS)
    ptop.run(*watch)


def test_a_replay_has_the_firing_and_opens_its_profile(ptop, profiled, terminal):
    path, frames, pid = profiled
    assert parse(ptop.run("replay", path, "--format", "json").stdout) == frames
    profile = fired(frames, "profiles")[0]
    when = next(frame["time"] for frame in frames if "fired" in frame)
    assert (profile["pid"], profile["fired_at"]) == (pid, when)
    assert profile["hottest"].startswith("other ")
    assert {FIRINGS, PROFILE} <= {record.kind for record in records(path.read_bytes())}
    sought = ptop.run("replay", path, "--format", "json", "--from", when, "-n", 1).stdout
    assert fired(parse(sought)) == fired(frames)[:1]

    screen = terminal(ptop, "replay", path, "--from", "start")
    screen.until("hot-spots")
    screen.press("A")
    screen.until(lambda: re.search(rf"hot +{pid} hot-spots +[\d.]+  other \d", screen.text))
    screen.press("end", "enter")
    screen.until(f"Functions of {pid} hot-spots, after alert hot")
    screen.until(lambda: re.search(r"\d% .*other", screen.text) and "whole stacks" in screen.text)
    screen.press("f")
    screen.until("main")
    screen.press("esc", "g")
    screen.until(f"Alert hot: {pid} hot-spots has had cpu > 0")
    screen.press("home", "x")
    screen.until(f"Functions of {pid} hot-spots, after alert hot")

    data = bytearray(path.read_bytes())
    data[next(each for each in records(data) if each.kind == PROFILE).end - 5] ^= 1
    path.write_bytes(data)
    damaged = ptop.run("replay", path, "--format", "json", status=1)
    assert "damaged" in damaged.stderr and len(parse(damaged.stdout)) == len(frames)


def test_ctrl_c_keeps_a_profile_that_is_under_way(ptop, ini, scratch, sleeper, zstd):
    rules = ini("[alert stuck]\nwhen = interval > 0\nprofile = 60s")
    recorder = ptop.start("record", scratch / "a.ptop", "-d", 0.1, "-p", sleeper, "--config", rules,
                          stderr=subprocess.STDOUT)
    log_until(recorder, "alert stuck")
    recorder.send_signal(signal.SIGINT)
    assert recorder.wait(30) == 0
    frames = parse(ptop.run("replay", scratch / "a.ptop", "--format", "json").stdout)
    assert [each["pid"] for each in frames[-1]["profiles"]] == [sleeper]


def test_rules_are_tried_on_an_old_recording_and_run_nothing(ptop, ini, scratch, terminal, zstd):
    rules = ini(f"[alert ran]\nwhen = cpu > 0\nprofile = 1s\nrun = /usr/bin/touch {scratch}/ran")
    result = ptop.run("replay", OLD_RECORDING, "--format", "json", "--config", rules)
    frames, before, count = parse(result.stdout), set(), 0
    for frame in frames:
        busy = {row["pid"] for row in frame["rows"]
                if row["kind"] == "process" and row["metrics"]["cpu"]}
        assert {each["pid"] for each in fired([frame])} == busy - before
        before, count = busy, count + len(busy - before)
    assert count and not result.stderr and not fired(frames, "profiles")
    screen = terminal(ptop, "replay", OLD_RECORDING, "--config", rules, "--from", "start")
    screen.until("COMMAND")
    screen.press("A")
    screen.until(lambda: re.search(rf" {count} alerts? fired \(1 rule in force\)", screen.text))
    assert not (scratch / "ran").exists()


@pytest.mark.parametrize("rule, status, message", [
    ("when = io_wait > 1", 2, "needs io_time, which was not recorded"),
    ("when = major-faults > 1", 2, "needs events for major-faults that were not recorded"),
    ("when = cpu > 1\nscope = cgroup", 1, "has had no value (no cgroups are counted)"),
])
def test_a_rule_that_a_recording_cannot_answer_says_so(ptop, ini, scratch, zstd, rule, status,
                                                       message):
    ptop.run("record", scratch / "a.ptop", "-e", "page-faults", "--", "true")
    assert message in ptop.run("replay", scratch / "a.ptop", "-b", "--config",
                               ini(f"[alert a]\n{rule}"), status=status).stderr


def test_the_screen_shows_a_firing_once_and_opens_its_profile(ptop, hot_spots, ini, terminal,
                                                              symbols):
    pid = hot_spots.start("say", "other=60").said()
    screen = terminal(ptop, "-d", 0.1, "-p", pid, "--config", ini(ALWAYS + "profile = 1s"))
    screen.until(f"Alert always: {pid} hot-spots has had cpu >= 0")
    screen.press("]", "R", "A")
    screen.until(lambda: re.search(r"hot-spots +[\d.]+  other \d", screen.text))
    assert " 1 alert fired (1 rule in force)" in screen.text
    screen.press("enter")
    screen.until(f"Functions of {pid} hot-spots, after alert always")
    screen.press("esc", "esc")
    screen.until("COMMAND")


def test_a_process_that_grows_during_a_pause_fires_a_rule(ptop, ini, terminal):
    grow = "print(flush=True); input(); memory = b'x' * (64 << 20); input()"
    with subprocess.Popen([sys.executable, "-c", grow], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, bufsize=0) as process:
        process.stdout.readline()
        screen = terminal(ptop, "-d", 0.1, "-p", process.pid, "--config",
                          ini("[alert big]\nwhen = rss > 60M"))
        screen.until("COMMAND")
        screen.press("Z")
        screen.until("alerts still fire")
        process.stdin.write(b"\n")
        screen.until(lambda: re.search(r"has had rss > 60M .*now [67]\d\.\dM", screen.text))
        assert "REWIND" in screen.text
        screen.press("Z")
        screen.until(lambda: "REWIND" not in screen.text)
        process.stdin.write(b"\n")


def test_serve_exports_firings(ptop, ini, sleeper):
    if "libevent" in ptop.run("serve", "--listen", "nowhere", status=None).stderr:
        pytest.skip("ptop was built without libevent")
    rules = ini(ALWAYS + "[alert never]\nwhen = cpu < 0")
    server = Server(ptop, "-p", sleeper, "--config", rules)
    log_until(server.process, f"alert always: {sleeper} sleeper")
    samples = server.samples_from_now()
    assert [samples[name, alert] for name in ("ptop_alert_firings_total", "ptop_alert_active")
            for alert in ("always", "never")] == [1, 0, 1, 0]


@pytest.mark.skipif(not shutil.which("promtool"), reason="needs the prometheus package")
def test_the_alerting_rules_for_prometheus(scratch):
    def counter(labels, rate):
        return {"series": labels, "values": f"0+{60 * rate}x30"}

    series = [
        {"series": 'ptop_alert_firings_total{alert="brief",instance="a"}', "values": "0x17 1x12"},
        {"series": 'ptop_alert_firings_total{alert="old",instance="a"}', "values": "0 1x29"},
        {"series": 'ptop_alert_active{alert="long",instance="a"}', "values": "1x30"},
        {"series": 'ptop_last_read_timestamp_seconds{instance="a"}', "values": "60x30"},
        counter('ptop_last_read_timestamp_seconds{instance="b"}', 1),
        {"series": 'ptop_event_available{event="cycles",instance="a"}', "values": "1x5 0x25"},
        {"series": 'ptop_event_available{event="cycles",instance="b"}', "values": "0x30"},
        counter('ptop_cgroup_limited_seconds_total{cgroup="/a"}', 0.5),
        counter('ptop_cgroup_limited_seconds_total{cgroup="/b"}', 0.2),
        counter('ptop_cgroup_pressure_seconds_total{cgroup="/a",resource="memory"}', 0.25),
        counter('ptop_cgroup_pressure_seconds_total{cgroup="/b",resource="io"}', 0.9),
        *(counter(f'ptop_cpu_steal_seconds_total{{cpu="{cpu}",instance="{host}"}}', rate)
          for host, rates in {"a": (0.5, 0), "b": (0.15, 0)}.items()
          for cpu, rate in enumerate(rates))]
    for name, busy, instructions in ("slow", 1, 20), ("fast", 1, 90), ("rare", 0.1, 20):
        series += [counter(f'ptop_command_busy_seconds_total{{command="{name}"}}', busy), *(
            counter(f'ptop_command_events_total{{command="{name}",event="{event}"}}', rate)
            for event, rate in (("cycles", 100), ("instructions", instructions)))]
    expected = {
        "PtopRuleFired": [({"alert": name, "instance": "a"}, f"ptop's own alert {name} fired on a.")
                          for name in ("brief", "long")],
        "PtopStalled": [({"instance": "a"},
                         "ptop on a answers, but no longer reads its counters.")],
        "PtopCountersLost": [({"event": "cycles", "instance": "a"},
                              "cycles no longer counts on a.")],
        "CgroupThrottled": [({"cgroup": "/a"}, "/a is out of CPU quota for 50% of the time.")],
        "CgroupShortOfMemory": [({"cgroup": "/a", "resource": "memory"},
                                 "/a waits for memory for 25% of the time.")],
        "CpuTimeStolen": [({"instance": "a"}, "The hypervisor takes 25% of the CPU time of a.")],
        "CommandMostlyStalls": [({"command": "slow", "severity": "info"},
                                 "slow is busy at an IPC of 0.20.")],
    }
    rules = ROOT / "config/prometheus-alerts.yml"
    assert set(re.findall(r"- alert: (\w+)", rules.read_text())) == set(expected)
    checks = [{"alertname": name, "eval_time": "20m", "exp_alerts": [
        {"exp_labels": {"severity": "warning", **labels}, "exp_annotations": {"summary": summary}}
        for labels, summary in alerts]} for name, alerts in expected.items()]
    (scratch / "test.yml").write_text(json.dumps({"rule_files": [str(rules)], "tests": [
        {"interval": "1m", "input_series": series, "alert_rule_test": checks}]}))
    subprocess.run(["promtool", "check", "rules", rules], check=True)
    subprocess.run(["promtool", "test", "rules", scratch / "test.yml"], check=True)
