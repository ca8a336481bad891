"""Rewind in the live screen, and the screen of ptop replay."""

import os
import random
import re
import shlex
import subprocess
import time

import pytest

from support.programs import Program, needs_isolation, needs_root, rows
from support.recordings import frame_records, parse

pytestmark = pytest.mark.usefixtures("counting")
FAULTS = ("-e", "page-faults")
WIDE = {"columns": 160, "lines": 50}
UNDER_TIMELINE = 7  # at that size: the title, the state, four lines of graph, and the axis


def faults_of(screen, name):
    line = next((line for line in screen.lines[:-2]
                 if line.rstrip().removesuffix(" (ended)").endswith(name)), None)
    return line and line.split()[3]


def shown_time(screen):
    return screen.lines[0].split()[-1]


def step_until(screen, key, condition):
    for _ in range(400):
        if condition():
            return
        screen.press(key)
    pytest.fail(screen.text)


@pytest.fixture
def spike(terminal, ptop, workload):
    """A live screen on which a burst of faults, by a process with another name, is over."""
    def start(*arguments, **options):
        target = workload.start("name=before", "say", "naps=1", "wait",
                                "name=spike", "faults=7000", "say", "wait", "name=after",
                                "wake=100")
        screen = terminal(ptop, "-d", "0.2", *FAULTS, "-p", target.said(), *arguments,
                          **{**WIDE, **options})
        screen.until("before")
        target.go()
        target.said()
        screen.until(lambda: faults_of(screen, "spike") == "0")
        target.go()
        screen.until(lambda: faults_of(screen, "after"))
        return screen
    return start


def in_spike(screen):
    return faults_of(screen, "spike") not in (None, "0")


def test_a_spike_that_is_over_can_be_read_while_counting_goes_on(spike):
    screen = spike()
    faults = 0
    screen.press("b")
    screen.until("REWIND")
    step_until(screen, "b", lambda: faults_of(screen, "before"))
    held, end = screen.lines[UNDER_TIMELINE:], screen.lines[1]
    screen.until(lambda: screen.lines[1] != end)
    assert screen.lines[UNDER_TIMELINE:] == held
    while not faults_of(screen, "after"):
        place = screen.lines
        screen.press("f")
        screen.until(lambda: screen.lines != place)
        faults += int(faults_of(screen, "spike") or 0)
    assert 7000 <= faults < 7100
    screen.press("l")
    screen.until(lambda: "REWIND" not in screen.text and faults_of(screen, "after"))


def test_the_drill_down_and_every_view_rewind(spike):
    screen = spike()
    screen.press("enter")
    screen.until("CORRECTED")
    step_until(screen, "b", lambda: re.search(r" page-faults +[1-9]", screen.text)
               and " spike " in screen.lines[UNDER_TIMELINE])
    screen.press("esc")
    screen.until(lambda: in_spike(screen))
    for words in "CPU", "only while this view is open", "type 1, config 0x2":
        screen.press("tab")
        screen.until(lambda: words in screen.text and "REWIND" in screen.text)
    screen.press("tab", "T")
    screen.until("[totals by name] [over")


def test_playing_catches_up_and_stepping_past_the_end_is_live(spike):
    screen = spike()
    screen.press("{", "s", "s", " ")
    screen.until(lambda: "REWIND" not in screen.text)
    screen.press("b")
    screen.until("REWIND")
    screen.press("}", "}")
    screen.until(lambda: "REWIND" not in screen.text)


def test_history_outlives_a_change_of_screen(spike):
    screen = spike()
    screen.click("software")
    screen.until("SLEEPS/s")
    screen.press("g", "start", "enter")
    screen.until(lambda: "REWIND" in screen.text and "page-faults" in screen.text)
    step_until(screen, "f", lambda: in_spike(screen))
    screen.press("l")
    screen.until("SLEEPS/s")


def test_history_keeps_to_its_budget(spike, ini):
    screen = spike("--config", ini("[ptop]\nhistory = 8K\n"), "-d", "0.05")

    def oldest_is_after():
        screen.press("l", "g", "start", "enter")
        screen.until("REWIND")
        return faults_of(screen, "after")

    screen.until(oldest_is_after, 30)
    ini("[ptop]\nhistory = 0\n")
    screen.press("R", "b")
    screen.until("Rewind is off")


@needs_root
@needs_isolation
@pytest.mark.parametrize("engine", ["task", "switch"])
def test_cgroups_rewind(request, terminal, ptop, engine):
    if engine == "switch":
        request.getfixturevalue("bpf")
    if not rows(ptop.frames("--view", "cgroups", "-n", "1", "-d", "0.1", "--idle", status=None)):
        pytest.skip("no cgroup hierarchy is mounted")
    screen = terminal(ptop, "-d", "0.1", "--engine", engine, "--view",
                      "cgroups" if engine == "task" else "tasks")
    screen.until("Cgroups")
    screen.until(lambda: screen.press("b") or "REWIND" in screen.text)
    screen.press(*["tab"] * 2 * (engine == "switch"))
    screen.until(lambda: "REWIND" in screen.text and re.search(r" / *$", screen.text, re.M))


@pytest.fixture
def long_file(zstd, ptop, workload, binaries, scratch):
    """Two hours of frames, one each second, and the first one's time."""
    short, long = scratch / "short.ptop", scratch / "long.ptop"
    ptop.run("record", short, "-d", "0.05", *FAULTS, "--", workload.path, "name=faulter",
             "repeat=10:faults=100+sleep=0.03")
    with open(short) as source, open(long, "w") as sink:
        Program(binaries / "stretch-recording", {}).run(7200, stdin=source, stdout=sink)
    return long, frame_records(long.read_bytes())[0].time // 10**9


def test_a_replay_plays_pauses_steps_and_jumps(terminal, ptop, long_file):
    file, start = long_file
    screen = terminal(ptop, "replay", file, "--from", "start", **WIDE)

    def clock(seconds):
        return time.strftime("%H:%M:%S", time.localtime(start + seconds))

    def expect(keys, seconds):
        screen.press(*keys)
        screen.until(lambda: shown_time(screen) == clock(seconds))

    screen.until("REPLAY  paused")
    expect(["f", "f", "f", "b"], 2)
    expect(["}"], 32)
    expect(["g", clock(5000), "enter"], 5000)
    expect(["g", "-10m", "enter"], 4400)
    [frame] = parse(ptop.run("replay", file, "--format", "json", "--from", start + 4400,
                             "-n", 1).stdout)
    for row in rows([frame], command="faulter"):
        count = row["counters"]["page-faults"]["value"]
        screen.until(lambda: "faulter" in screen.text and
                     faults_of(screen, "faulter").strip("*") == str(count))
    screen.click("━")
    expect([], 0)
    expect(["l"], 7199)
    expect(["{", "s", " "], 7199)
    screen.until("REPLAY  end")
    screen.press("g", "teatime", "enter")
    screen.until("is not a time")
    screen.press("k")
    screen.until("take no signals")
    screen.press("q")
    assert screen.wait() == 0


def test_a_replay_offers_the_screens_that_its_events_allow(terminal, ptop, long_file, ini):
    config = ini("")
    screen = terminal(ptop, "replay", long_file[0], "--config", config, **WIDE)
    screen.until("1 events")
    assert "overview" not in screen.text
    ini("[metric dozens]\nformula = page-faults / 12\n[screen mine]\ncolumns = dozens, command\n")
    screen.press("R")
    screen.until("dozens")
    screen.click("mine")
    screen.until(lambda: "dozens" in screen.text and "USER" not in screen.text)


def test_a_replay_steps_over_damage_both_ways(terminal, ptop, long_file):
    file, start = long_file
    data = bytearray(file.read_bytes())
    data[frame_records(data)[5].end - 10] ^= 0xff
    file.write_bytes(data)
    screen = terminal(ptop, "replay", file, "--from", start + 4)
    screen.until("paused")
    before = shown_time(screen)
    screen.press("f")
    screen.until("1 frame is lost")
    screen.press("b")
    screen.until(lambda: shown_time(screen) == before)


def test_a_stream_is_a_live_monitor_with_the_terminal_s_keys(zstd, terminal, ptop, workload):
    target = workload.start("name=before", "say", "wait", "name=after", "wake=100")
    program = shlex.quote(str(ptop.path))
    screen = terminal(Program("sh", ptop.env), "-c",
                      f"{program} record - -d 0.1 -p {target.said()} | {program} replay -")
    screen.until(lambda: "STREAM  live" in screen.text and "before" in screen.text)
    target.go()
    screen.until("after")
    screen.press("g", "start", "enter")
    screen.until("before")
    screen.press("l")
    screen.until(lambda: "STREAM  live" in screen.text and "after" in screen.text)
    screen.press("q")
    assert screen.wait() == 0


def test_a_file_is_followed_as_it_grows(zstd, terminal, ptop, scratch):
    recorder = ptop.start("record", scratch / "file", "-b", "-d", "0.1", "-p", os.getpid(),
                          stdout=subprocess.DEVNULL)
    while ptop.run("replay", scratch / "file", "-n", 1, status=None).returncode:
        assert recorder.poll() is None
    screen = terminal(ptop, "replay", scratch / "file", "--speed", "2")
    screen.until(lambda: screen.press("l") or "STREAM  live" in screen.text)
    recorder.terminate()
    screen.until("REPLAY  end")


@pytest.mark.parametrize("replay", [False, True])
def test_any_keys_at_any_size(request, terminal, ptop, replay):
    arguments = (["replay", request.getfixturevalue("long_file")[0]] if replay
                 else ["-d", "0.05", "-p", os.getpid()])
    screen = terminal(ptop, *arguments, env={"LC_ALL": "C"})
    screen.until("ptop")
    chance = random.Random(7)
    keys = "bbbff{}ls \t\rTHt12]RjJ!+-()" + "S" * replay  # On the live screen, S opens Setup.
    for _ in range(12):
        screen.resize(chance.randint(1, 170), chance.randint(1, 50))
        screen.press(*("".join(chance.choices(keys, k=5)) for _ in range(5)))
    screen.resize(100, 30)
    screen.press("esc", "b")
    screen.until("REPLAY" if replay else "REWIND")
    screen.press("q")
    assert screen.wait() == 0
