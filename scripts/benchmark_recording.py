#!/usr/bin/python3
"""Records 200 active tasks with six counters, and then jumps about in a day of such frames."""

import argparse
import json
import os
import pathlib
import random
import re
import select
import subprocess
import sys
import tempfile
import time
from typing import Any

from benchmark import Monitor, drain, start_crowd
from benchmark_folder import forget_cached, measure_folder

TASKS = 200
DAY = 86400
JUMPS = 20
SOFTWARE = "task-clock,cpu-clock,page-faults,minor-faults,context-switches,cpu-migrations"
HARDWARE = "{cycles,instructions},{branches,branch-misses},{cache-references,cache-misses}"


def start_tasks(workload: pathlib.Path) -> list["subprocess.Popen[bytes]"]:
    chance = random.Random(1)
    return [subprocess.Popen([workload, "name=active",
                              f"repeat=100000:spin={chance.uniform(0.0002, 0.002):.4f}"
                              f"+faults={chance.randint(1, 60)}"
                              f"+sleep={chance.uniform(0.1, 0.5):.3f}"]) for _ in range(TASKS)]


def record_all(build: pathlib.Path, home: pathlib.Path, frames: int) -> dict[str, pathlib.Path]:
    """The simulated PMU stands in for hardware's large counts; only sizes are taken from it."""
    cases = {"task engine, software events": ("ptop", "task", SOFTWARE, ""),
             "switch engine, software events": ("ptop", "switch", SOFTWARE, ""),
             "simulated PMU": ("tests/ptop-sim", "task", HARDWARE, "counters 12"),
             "simulated PMU, multiplexed": ("tests/ptop-sim", "task", HARDWARE, "counters 4")}
    recorders = {}
    for number, (name, (program, engine, events, scenario)) in enumerate(cases.items()):
        (home / f"{number}.sim").write_text(scenario)
        file = home / f"{number}.ptop"
        recorders[name] = file, subprocess.Popen(
            [build / program, "record", file, "--engine", engine, "-e", events, "-n", str(frames)],
            env={"PTOP_SIM": str(home / f"{number}.sim")})
    return {name: file for name, (file, recorder) in recorders.items() if not recorder.wait()}


def replay(ptop: pathlib.Path, *arguments: object) -> list[Any]:
    output = subprocess.check_output([ptop, "replay", "--format", "json", *map(str, arguments)])
    return [json.loads(line) for line in output.splitlines()]


def show_sizes(ptop: pathlib.Path, files: dict[str, pathlib.Path]) -> None:
    print("| six counters from | bytes for each active task and frame (at most 40) |\n|---|--:|")
    for name, file in files.items():
        active = sum(row["kind"] == "process" for frame in replay(ptop, file)
                     for row in frame["rows"])
        print(f"| {name} | {file.stat().st_size / active:.1f} |")


def seconds_to_draw(screen: Monitor, keys: str) -> float:
    """The keys end in one that repaints the whole screen, of which the key bar comes last."""
    started, output = time.monotonic(), b""
    os.write(screen.terminal, keys.encode())
    while b"Quit" not in output:
        if not select.select([screen.terminal], [], [], 30)[0]:
            sys.exit("benchmark-recording: the replay drew nothing")
        output += os.read(screen.terminal, 1 << 16)
    return time.monotonic() - started


def jump_about(build: pathlib.Path, short: pathlib.Path, frames: int) -> None:
    file = short.with_name("day.ptop")
    with open(short) as source, open(file, "w") as sink:
        subprocess.run([build / "tests/stretch-recording", str(frames)], stdin=source, stdout=sink,
                       check=True)
    forget_cached(file)
    screen = Monitor([str(build / "ptop"), "replay", str(file), "--from", f"+{frames // 2}"],
                     str(file.parent))
    seconds_to_draw(screen, "")
    opening, jumps = time.monotonic() - screen.started, []
    for second in random.Random(1).sample(range(frames), JUMPS):
        drain([screen], 0.1)
        forget_cached(file)
        jumps.append(seconds_to_draw(screen, f"g{second}\r\x0c"))
    print(f"\n{frames} frames of {TASKS} active tasks, {file.stat().st_size / 1e6:.0f} MB, not "
          f"cached: opened in the middle in {opening:.3f} s; the slowest of {JUMPS} jumps took "
          f"{max(jumps):.3f} s (at most 1); peak memory {screen.megabytes('VmHWM'):.1f} MB "
          "(at most 64)")
    screen.stop()


def fill_history(build: pathlib.Path, seconds: int, home: str) -> None:
    """At twenty frames a second, so that the history is full before long."""
    crowd = start_crowd(str(build / "tests/workload"), 1000)
    screens = {engine: Monitor([str(build / "ptop"), "-d", "0.05", "--engine", engine], home)
               for engine in ("task", "switch")}
    drain(list(screens.values()), seconds)
    print("| engine | resident MB | rewound | ms for a step back | frames kept |\n|---" + "|--:" * 4
          + "|")
    for engine, screen in screens.items():
        drain([screen], 0.5)
        live = screen.megabytes("VmRSS")
        os.write(screen.terminal, b"b")
        drain([screen], 0.5)
        step = seconds_to_draw(screen, "b\x0c")
        rewound, page = screen.megabytes("VmRSS"), b""
        os.write(screen.terminal, b"\t\t\t\x0c")
        while not (kept := re.search(rb"(\d+), one each", page)):
            page += os.read(screen.terminal, 1 << 16)
        print(f"| {engine} | {live:.1f} | {rewound:.1f} | {1000 * step:.0f} | {int(kept[1])} |")
        screen.stop()
    for process in crowd:
        process.kill()
        process.wait()


def main() -> None:
    parser = argparse.ArgumentParser(prog="benchmark-recording", description=__doc__)
    parser.add_argument("build", type=pathlib.Path, help=argparse.SUPPRESS)
    parser.add_argument("--history", action="store_true",
                        help="instead, fill rewind's history among 5,000 threads")
    parser.add_argument("--folder", action="store_true",
                        help="instead, size a day with 200 cgroups, and open a week's folder")
    parser.add_argument("--seconds", type=int, default=60, help="how long to record")
    parser.add_argument("--frames", type=int, default=DAY, help="of the long recording")
    options = parser.parse_args()
    if not os.environ.get("PTOP_ISOLATED"):
        sys.exit("benchmark-recording: cannot make a PID namespace; run it as root")
    with tempfile.TemporaryDirectory() as home:
        if options.history:
            return fill_history(options.build, options.seconds, home)
        if options.folder:
            return measure_folder(options.build, pathlib.Path(home))
        tasks = start_tasks(options.build / "tests/workload")
        try:
            files = record_all(options.build, pathlib.Path(home), options.seconds)
        finally:
            for task in tasks:
                task.kill()
                task.wait()
        show_sizes(options.build / "ptop", files)
        jump_about(options.build, files["task engine, software events"], options.frames)


if __name__ == "__main__":
    main()
