"""The baseline on the screen, live and in a replay."""

import re
import signal
import sys

import pytest

from support.programs import Program, alone, needs_isolation

pytestmark = [pytest.mark.usefixtures("counting"), needs_isolation, alone]
WIDE = {"columns": 160, "lines": 100}
SIZE = 60
HOLD = """
import sys, time
held = b"x" * (int(sys.argv[2]) << 20)
open("/proc/self/comm", "w").write(sys.argv[1])
print(0, flush=True)
while True:
    time.sleep(0.01)
"""


@pytest.fixture
def memory_screen(ini):
    """Memory is judged, since no load on the machine moves it."""
    return "--config", ini("[screen mine]\ncolumns = pid, rss, cpu, command\n"), "--screen", "mine"


@pytest.fixture
def holder():
    """Starts a process with a name, that holds so many MiB."""
    python = Program(sys.executable, {})
    python.options = ["-S", "-c", HOLD]
    yield python
    python.stop_all()


def start(holder, name, size):
    process = holder.start(name, size)
    process.said()
    return process


def memory_of(screen, name):
    """The text of the row's cell, and its background."""
    for y, line in enumerate(screen.lines[:-2]):
        if line.rstrip().endswith(" " + name) and (cell := re.match(r" *\d+ +(\S+)", line)):
            return cell[1], screen.screen.buffer[y][cell.start(1)].bg
    return None, None


def percent(cell):
    return int(cell[0][:-1]) if cell[0] and cell[0].endswith("%") else None


def restart(holder, process, name, size):
    process.kill()
    process.wait()
    return start(holder, name, size)


def shows_changes(screen):
    """Python's own memory makes the changes a little less than those of what it holds."""
    screen.until(lambda: 75 <= (percent(memory_of(screen, "grows")) or 0) <= 100)
    screen.until(lambda: -50 <= (percent(memory_of(screen, "shrinks")) or 0) <= -37)
    assert memory_of(screen, "grows")[1] == "red" and memory_of(screen, "shrinks")[1] == "green"
    assert memory_of(screen, "steady")[0] == "0%"
    assert memory_of(screen, "steady")[1] not in ("red", "green")


def test_restarted_processes_are_compared_by_name(terminal, ptop, holder, memory_screen):
    grows, shrinks, _ = (start(holder, name, SIZE) for name in ("grows", "shrinks", "steady"))
    screen = terminal(ptop, "-d", "0.1", *memory_screen, **WIDE)

    def has_ten_frames():
        screen.press("B")
        screen.until("CHANGE SINCE")
        return "last 10 frames" in screen.text or screen.press("B")
    screen.until("steady")
    screen.until(has_ten_frames)
    restart(holder, grows, "grows", 2 * SIZE)
    restart(holder, shrinks, "shrinks", SIZE // 2)
    start(holder, "newcomer", SIZE)
    shows_changes(screen)
    screen.until(lambda: (memory_of(screen, "newcomer")[0] or "").endswith("M"))
    screen.press("B")
    screen.until(lambda: (memory_of(screen, "grows")[0] or "").endswith("M"))
    assert "CHANGE SINCE" not in screen.text


def test_a_lower_bound_gets_no_change(terminal, ptop, workload, ini):
    """The task engine misses brief threads, so their process's count is a lower bound."""
    target = workload.start("say", "repeat=99999:sleep=0.005+thread=faults=200+join")
    config = ini("[screen mine]\ncolumns = pid, page-faults, command\n")
    screen = terminal(ptop, "--engine", "task", "-d", "0.1", "--config", config, "--screen", "mine",
                      "-p", target.said(), **WIDE)

    def marked_cell():
        return re.search(rf"^ *{target.pid} +(\*\S+)", screen.text, re.M)
    screen.until(marked_cell)
    screen.press("B")
    screen.until("CHANGE SINCE")
    screen.until(lambda: (cell := marked_cell()) and re.fullmatch(r"\*[\d.]+[kKM]?", cell[1]))


def test_a_replay_has_a_baseline_too(terminal, ptop, holder, memory_screen, scratch, zstd):
    grows, shrinks, _ = (start(holder, name, SIZE) for name in ("grows", "shrinks", "steady"))
    recorder = ptop.start("record", "-b", "--format", "json", "-d", "0.1", *memory_screen,
                          scratch / "recording")
    for _ in range(6):
        recorder.frame()
    restart(holder, grows, "grows", 2 * SIZE)
    restart(holder, shrinks, "shrinks", SIZE // 2)
    recorder.frames_to_now()
    recorder.frame()
    recorder.send_signal(signal.SIGINT)
    recorder.remaining_frames()
    screen = terminal(ptop, "replay", scratch / "recording", **WIDE)
    screen.until("steady")
    screen.press("{", "{", "f", "f", "f", "f", "B")
    screen.until("last 5 frames")
    screen.press("l")
    shows_changes(screen)
