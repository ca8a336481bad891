"""The Functions pane, on a pseudo-terminal."""

import os
import pathlib
import re
import shutil
import subprocess

import pytest

from support.programs import AS_NOBODY, alone, needs_root

pytestmark = pytest.mark.usefixtures("symbols")
ROW = r"^ *[~*]?([\d.]+)% +[~*]?[\d.]+% +([\d,]+)(?: *~[\d.]+| *-)? +›?\*?{}"


def share(screen, symbol):
    found = re.search(ROW.format(re.escape(symbol)), screen.text, re.M)
    return float(found[1]) if found else 0


def samples(screen, symbol):
    return int(re.search(ROW.format(re.escape(symbol)), screen.text, re.M)[2].replace(",", ""))


def sample_count(screen):
    found = re.search(r"([\d,]+) samples? of", screen.text)
    return int(found[1].replace(",", "")) if found else 0


def rings(screen):
    return pathlib.Path(f"/proc/{screen.process.pid}/maps").read_text().count("[perf_event]")


def inspect(terminal, ptop, pid, *arguments, **options):
    screen = terminal(ptop, "-d", 0.2, "--screen", "software", "-p", pid, *arguments, **options)
    screen.until("hot-spots")
    screen.press("enter")
    screen.until("Enter Functions")
    return screen


def open_pane(terminal, ptop, pid, *arguments, **options):
    screen = inspect(terminal, ptop, pid, *arguments, **options)
    screen.press("enter")
    return screen


@alone
def test_it_shows_the_split_and_samples_only_while_it_is_open(terminal, ptop, hot_spots):
    screen = inspect(terminal, ptop, hot_spots.start("say", "split=600").said(), columns=80,
                     lines=24)
    assert not rings(screen)
    screen.press("enter")
    screen.until(lambda: sample_count(screen) > 4000 and share(screen, "seventy"))
    # The pane samples the kernel too, whose part grows with the machine's load.
    own = {symbol: samples(screen, symbol) for symbol in ("seventy", "thirty")}
    assert abs(100 * own["seventy"] / sum(own.values()) - 70) <= 3
    for symbol, count in own.items():
        assert share(screen, symbol) == pytest.approx(100 * count / sample_count(screen), abs=0.06)
    assert sum(own.values()) > 0.9 * sample_count(screen)
    assert re.search(r"samples of (cpu-clock|cycles)(, user mode)?, 0 lost", screen.text)
    assert re.search(r"seventy +hot-spots", screen.text) and rings(screen)
    screen.press("esc")
    screen.until(lambda: "Enter Functions" in screen.text and not rings(screen))


def test_the_event_is_the_selected_columns(terminal, ptop, hot_spots):
    pid = hot_spots.start("say", "thread=other=600", "faults=1e12").said()
    screen = open_pane(terminal, ptop, pid, "-o", "fault_rate")
    screen.until(lambda: "of page-faults" in screen.text and share(screen, "touch_pages") > 97)
    screen.press("left")
    screen.until(lambda: share(screen, "other") > 20)
    screen.click("page-faults")
    screen.until(lambda: share(screen, "touch_pages") > 97)
    screen.click("TID")
    screen.until(lambda: share(screen, "other") > 20)


def test_hardware_columns_name_their_events(terminal, sim, hot_spots):
    sim.scenario("counters 6")
    pid = hot_spots.start("say", "other=600").said()
    for column, event in (("ipc", "cycles"), ("branch_miss", "branch-misses"),
                          ("cache_miss", "cache-misses"), ("cpu", "cycles")):
        screen = open_pane(terminal, sim, pid, "--screen", "overview", "-o", column)
        screen.until(f"[{event}]")


@alone
def test_one_thread_names_the_code_that_another_loads(terminal, ptop, hot_spots):
    target = hot_spots.start("thread=other=600", "say", "wait", "jit=600:made_later")
    pid = target.said()
    screen = inspect(terminal, ptop, pid)
    try:
        screen.until(lambda: re.search(rf"^ +{pid} +0\S* .*└─", screen.text, re.M))
        screen.press("end", "enter")
        screen.until(f"Functions of thread {pid}")
        screen.until("it did not run")
        target.go()
        screen.until(lambda: share(screen, "made_later") > 90)
        assert not share(screen, "other")
    finally:
        pathlib.Path(f"/tmp/perf-{pid}.map").unlink(missing_ok=True)


def test_callers_can_be_walked(terminal, ptop, hot_spots):
    screen = open_pane(terminal, ptop, hot_spots.start("say", "split=600").said())
    screen.until(lambda: sample_count(screen) > 1000 and share(screen, "thirty"))
    screen.press("down", "t")
    screen.until("CALLERS OF thirty")
    screen.until(lambda: re.search(r"- split *\n.*- run_step *\n.* main", screen.text))
    screen.press("down", "left")
    screen.until("+ split")
    screen.press("z")
    screen.until(lambda: re.search(r"CALLEES OF split *\n.*% +[-+ ] seventy *\n", screen.text))
    screen.press("esc")
    screen.until("CALLERS OF thirty")
    screen.press("esc")
    screen.until(lambda: "CALLERS" not in screen.text and share(screen, "thirty"))


def test_a_pause_holds_it_and_old_samples_leave_it(terminal, ptop, hot_spots):
    target = hot_spots.start("say", "wait", "other=0.3", "split=600")
    screen = open_pane(terminal, ptop, target.said())
    screen.until("it did not run")
    target.go()
    screen.until(lambda: share(screen, "other") and share(screen, "seventy"))
    screen.press("Z")
    screen.until("PAUSED")
    held = sample_count(screen)
    screen.read(0.8)
    assert sample_count(screen) == held
    screen.press("Z")
    screen.until(lambda: not share(screen, "other") and share(screen, "seventy"), seconds=40)


def test_the_end_of_the_process_closes_it(terminal, ptop, hot_spots):
    target, bystander = hot_spots.start("say", "other=600"), hot_spots.start("say", "wait")
    screen = open_pane(terminal, ptop, f"{target.said()},{bystander.said()}", "-o", "cpu")
    screen.until(lambda: share(screen, "other"))
    target.kill()
    target.wait()
    screen.until(lambda: "That process has ended" in screen.text and not rings(screen))


@needs_root
def test_a_refusal_is_explained(terminal, ptop, hot_spots):
    screen = open_pane(terminal, ptop, hot_spots.start("say", "wait").said(), **AS_NOBODY)
    screen.until("cannot sample")
    assert "root" in screen.text


@alone
def test_keys_work_while_symbols_are_read(terminal, ptop, hot_spots, scratch):
    """Checking a debug file of 16 GiB against its link's checksum outlasts this test."""
    if not shutil.which("cc") or not shutil.which("objcopy"):
        pytest.skip("needs cc and objcopy")
    library, debug = scratch / "slow.so", scratch / "slow.debug"
    subprocess.run(["cc", "-s", "-shared", "-Wl,--build-id=none", "-x", "c", "-", "-o", library],
                   input=b"void plugin_spin(unsigned long n) { while (n--); }", check=True)
    debug.touch()
    subprocess.run(["objcopy", f"--add-gnu-debuglink={debug}", library], check=True)
    os.truncate(debug, 16 << 30)
    pid = hot_spots.start("say", "thread=other=600", f"plugin=600:{library}").said()
    screen = open_pane(terminal, ptop, pid)
    screen.until(lambda: share(screen, "[reading symbols]") and share(screen, "other"))
    before = sample_count(screen)
    screen.until(lambda: sample_count(screen) > before + 1000)
    assert ", 0 lost" in screen.text
    screen.press("esc")
    screen.until(lambda: "Enter Functions" in screen.text and not rings(screen))
    screen.press("q")
    assert screen.wait() == 0


@alone
def test_any_size_and_any_name(terminal, ptop, hot_spots):
    pid = hot_spots.start("say", "jit=600:\x1b]0;x\x07漢字" + 300 * "w").said()
    try:
        screen = open_pane(terminal, ptop, pid)
        screen.press("t")
        screen.until("CALLERS OF ?]0;x?漢")
        for size in (1, 1), (10, 3), (30, 7), (45, 12), (200, 5), (20, 60), (160, 50):
            screen.resize(*size)
            screen.press("down", "up", "enter", "f", "up", "z", "right", "down", "l", "t")
        screen.until(lambda: share(screen, "?]0;x?") > 90)
        assert b"\x1b]0;x" not in screen.output
    finally:
        pathlib.Path(f"/tmp/perf-{pid}.map").unlink(missing_ok=True)
