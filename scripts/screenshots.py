#!/usr/bin/python3
"""Pictures of ptop watching the demonstration workloads, and a page of their captions."""

import contextlib
import os
import pathlib
import shutil
import subprocess
import sys
import tempfile
from typing import Iterator, NamedTuple

from support import picture
from support.terminal import Terminal

WORKLOADS = {
    "tight-loop": "repeat=9999:spin=0.02+sleep=0.04",
    "pointer-chase": "repeat=9999:chase=20",
    "coin-toss": "repeat=9999:branches=0.015+sleep=0.05",
    "fault-storm": "repeat=9999:faults=2000+sleep=0.08",
    "make": "repeat=999999:join+sleep=0.02+fork=name=cc1+faults=200+loop=2000000",
    "waker": "repeat=4:thread=wake=50 pause",
    "sleeper": "pause",
}
WAITERS = {
    "bank": "mixed mixed mixed mixed",
    "journal": "fsync",
    "idle-pool": "pool pool pool pool",
    "server": "pipe timer fsync mixed mixed mixed pool",
    "web": "spin",
}
SCENARIO = """
counters 12
rate tight-loop branch-misses 0.0001
rate tight-loop cache-references 0.0001
rate tight-loop cache-misses 0.000002
rate pointer-chase instructions 0.6
rate pointer-chase branches 0.15
rate pointer-chase branch-misses 0.0004
rate pointer-chase cache-misses 0.036
rate coin-toss instructions 2.5
rate coin-toss branch-misses 0.24
rate coin-toss cache-misses 0.0005
rate fault-storm instructions 3.4
rate fault-storm cache-misses 0.008
rate cpu1 instructions 0.7
rate cpu1 cache-misses 0.03
"""
HARDWARE = "Counted on a real PMU."
SIMULATED = "The counts are from the tests' simulated PMU, and are not hardware's."
SOFTWARE = "Real software events, on a machine with no PMU."


class Shot(NamedTuple):
    name: str
    subject: str
    arguments: str = ""
    keys: str = ""
    needs_pmu: bool = False
    size: tuple[int, int] = (100, 22)
    light: bool = False
    waits: bool = False


SHOTS = [
    Shot("overview", "Tasks, with poor ratios highlighted", needs_pmu=True),
    Shot("cpus", "The CPUs view", "--view cpus", "down", needs_pmu=True, size=(100, 14)),
    Shot("process", "One process", keys="enter", needs_pmu=True, size=(100, 30)),
    Shot("flame", "The live flame graph of a C++ program, with its functions and their callers",
         "-- word-index", "x", size=(140, 40)),
    Shot("functions", "Enter on a function shows each line's share", "-- word-index",
         "x / i n d e x _ enter enter", size=(100, 20)),
    Shot("time", "The `time` screen: what each process waits for, and why", "--screen time",
         "/ w e b enter", size=(120, 24), waits=True),
    Shot("time-threads", "The time of one process's threads, frame by frame", "--screen time",
         "/ s e r v e r enter enter", size=(140, 30), light=True, waits=True),
    Shot("software", "The `software` screen at 80x24, with ended processes folded by name",
         "--screen software", size=(80, 24), light=True),
    Shot("counters", "The Counters view", keys="tab tab tab", size=(100, 44)),
    Shot("setup", "Setup chooses the columns", keys="\x1bOQ", size=(110, 28)),
    Shot("doctor", "`ptop doctor`", "doctor", size=(80, 14)),
]

# Each step has its keys, the number of frames to show, and a caption.
TOUR = [
    ("", 4, "The whole machine: who runs, and what the others wait for"),
    ("/ w o r d - enter enter", 3, "Enter: one process, its threads and its history"),
    ("enter", 5, "Enter: its functions, as a live flame graph"),
    ("/ i n d e x _ enter", 2, "/ finds a function"),
    ("enter", 5, "Enter: the line of source that is to blame"),
]
TOUR_SUBJECT = "From the whole machine to a line of source"
TOUR_FRAME_SECONDS = 0.8


@contextlib.contextmanager
def waiting_programs(build: str) -> Iterator[None]:
    """Runs WAITERS, and gives the last of them a quota of a tenth of a CPU."""
    v1 = pathlib.Path("/sys/fs/cgroup/cpu/cpu.cfs_quota_us").exists()
    cgroup = pathlib.Path("/sys/fs/cgroup", "cpu" if v1 else "", "demo")
    cgroup.mkdir()
    with tempfile.TemporaryDirectory(dir="/var/tmp") as disk:
        waiters = [subprocess.Popen([shutil.copy(f"{build}/tests/waiter", f"{disk}/{name}"),
                                     *threads.split()], stdin=subprocess.PIPE, cwd=disk)
                   for name, threads in WAITERS.items()]
        try:
            (cgroup / ("cpu.cfs_quota_us" if v1 else "cpu.max")).write_text("10000")
            (cgroup / "cgroup.procs").write_text(str(waiters[-1].pid))
            yield
        finally:
            for waiter in waiters:
                waiter.kill()
                waiter.wait()
            cgroup.rmdir()


def take(shot: Shot, program: str, environment: dict[str, str], path: pathlib.Path) -> None:
    interval = [] if shot.name == "doctor" else ["-d", "0.5"]
    terminal = Terminal([program, *interval, *shot.arguments.split()], *shot.size,
                        {"TERM": "xterm-256color", **environment})
    terminal.read(2)
    for key in shot.keys.split():
        terminal.press(key)
        terminal.read(2 if key == "x" else 0.3)  # A search needs the names.
    terminal.read(12 if interval else 0)
    if interval:  # pyte loses the colour of cells that a partial update shifts.
        terminal.press("\x0c")
    picture.save(terminal.screen, path, picture.LIGHT if shot.light else picture.DARK)
    terminal.press("\x03")
    terminal.wait()
    terminal.close()


def take_tour(program: str, environment: dict[str, str], path: pathlib.Path) -> None:
    busy = subprocess.Popen(["word-index"], env=environment)
    terminal = Terminal([program, "-d", str(TOUR_FRAME_SECONDS)], 110, 28,
                        {"TERM": "xterm-256color", **environment})
    terminal.read(15)
    images = []
    for keys, frames, caption in TOUR:
        terminal.press(*keys.split())
        terminal.read(3)
        for _ in range(frames):
            terminal.read(TOUR_FRAME_SECONDS)
            terminal.press("\x0c")
            images.append(picture.render(terminal.screen, caption=caption))
    picture.save_animation(images, TOUR_FRAME_SECONDS, path)
    terminal.press("\x03")
    terminal.wait()
    terminal.close()
    busy.kill()
    busy.wait()


def main(build: str, directory: str) -> None:
    if not os.environ.get("PTOP_ISOLATED"):
        sys.exit("screenshots: cannot make a PID namespace; run it as root")
    has_pmu = not subprocess.run([f"{build}/ptop", "doctor"], capture_output=True).returncode
    workloads = [subprocess.Popen([name, f"name={name}", *steps.split()],
                                  executable=f"{build}/tests/workload")
                 for name, steps in WORKLOADS.items()]
    page = "# Screenshots\n\n`scripts/screenshots` takes these from the real program.\n"
    with tempfile.TemporaryDirectory(prefix="demo-") as home:
        shutil.copy(pathlib.Path(__file__).parents[1] / "tests/workload/word_index.cc", home)
        subprocess.run(["g++", "-O2", "-g", "word_index.cc", "-o", "word-index"], cwd=home,
                       check=True)
        pathlib.Path(home, "scenario").write_text(SCENARIO)
        environment = {"XDG_CONFIG_HOME": home, "PTOP_SIM": f"{home}/scenario", "PATH": home}
        with waiting_programs(build):
            take_tour(f"{build}/ptop", environment, pathlib.Path(directory, "tour.gif"))
        page += (f"\n![{TOUR_SUBJECT}](tour.gif)\n\n"
                 f"*{TOUR_SUBJECT}. {HARDWARE if has_pmu else SOFTWARE}*\n")
        for shot in SHOTS:
            simulated = shot.needs_pmu and not has_pmu
            with waiting_programs(build) if shot.waits else contextlib.nullcontext():
                take(shot, f"{build}/tests/ptop-sim" if simulated else f"{build}/ptop",
                     environment, pathlib.Path(directory, f"{shot.name}.png"))
            source = HARDWARE if has_pmu else SIMULATED if simulated else SOFTWARE
            page += f"\n![{shot.subject}]({shot.name}.png)\n\n*{shot.subject}. {source}*\n"
    pathlib.Path(directory, "README.md").write_text(page)
    for workload in workloads:
        workload.kill()
        workload.wait()


if __name__ == "__main__":
    main(*sys.argv[1:])
