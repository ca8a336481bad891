#!/usr/bin/python3
"""Runs the Functions pane and `perf top -p` side by side on one busy process, both unwinding."""

import argparse
import os
import re
import select
import statistics
import subprocess
import sys
import tempfile
import time

import benchmark_stacks
from benchmark import Monitor

WARM_UP_SECONDS = 3
WINDOW_SECONDS = 10
TARGET = 0.5


def read_screens(monitors: dict[str, Monitor], seconds: float) -> bytes:
    """Gives what ptop drew meanwhile."""
    drawn = b""
    end = time.monotonic() + seconds
    terminals = [each.terminal for each in monitors.values()]
    while (left := end - time.monotonic()) > 0:
        for terminal in select.select(terminals, [], [], left)[0]:
            data = os.read(terminal, 1 << 16)
            drawn += data if terminal == monitors["ptop"].terminal else b""
    return drawn


def read_headline(monitors: dict[str, Monitor]) -> tuple[int, int]:
    """The samples and the losses of the pane's last ten seconds."""
    os.write(monitors["ptop"].terminal, b"\x0c")  # redraws the whole screen
    found = re.search(rb"([\d,]+) samples of .*?([\d,]+) lost", read_screens(monitors, 0.2))
    if not found:
        sys.exit("benchmark-profile: the pane shows no samples; see what `ptop profile true` says")
    return int(found[1].replace(b",", b"")), int(found[2].replace(b",", b""))


def run_once(build: str, pid: int, seconds: int, home: str) -> dict[str, tuple[float, float]]:
    """A second ptop stays in the drill-down, to show how much of the cost is the pane's."""
    ptop = [f"{build}/ptop", "-p", str(pid)]
    monitors = {"ptop": Monitor(ptop, home), "closed": Monitor(ptop, home),
                "perf": Monitor(["perf", "top", "-F", "1000", "--call-graph", "dwarf", "-p",
                                 str(pid)], home)}
    try:
        for name in "closed", "ptop", "ptop":
            read_screens(monitors, 0.3)
            os.write(monitors[name].terminal, b"\r")
        read_screens(monitors, WARM_UP_SECONDS)
        warm = [each.cpu_seconds() for each in monitors.values()]
        for _ in range(0, seconds, WINDOW_SECONDS):
            read_screens(monitors, WINDOW_SECONDS - 0.2)
            samples, lost = read_headline(monitors)
            if lost:
                sys.exit(f"benchmark-profile: MISSED: the pane lost {lost} samples")
        print(f"the pane's last window: {samples:,} samples, none lost")
        total = [1000 * each.cpu_seconds() for each in monitors.values()]
        rate = [(after - 1000 * before) / seconds for after, before in zip(total, warm)]
        memory = [each.megabytes("VmHWM") for each in monitors.values()]
        return {f"{name}, {part}": (whole - less, perf)
                for name, (whole, closed, perf) in (("CPU ms in the run", total),
                                                    ("CPU ms a second once started", rate),
                                                    ("peak resident MB", memory))
                for part, less in (("all of ptop", 0.0), ("the pane alone", closed))}
    finally:
        for each in monitors.values():
            each.stop()


def compare_pane(build: str, seconds: int, count: int) -> None:
    with tempfile.TemporaryDirectory() as home, subprocess.Popen(
            [f"{build}/tests/profile/hot-spots", "split=1e9"]) as busy:
        try:
            runs = [run_once(build, busy.pid, seconds, home) for _ in range(count)]
        finally:
            busy.kill()
    for name in runs[0]:
        ours, theirs = (statistics.median(run[name][side] for run in runs) for side in (0, 1))
        verdict = "met" if ours / theirs <= TARGET else "MISSED"
        print(f"{name}: {ours:.1f}, perf top {theirs:.1f}, ratio {ours / theirs:.2f}"
              + (f" (at most {TARGET}: {verdict})" if name.endswith("alone") else ""))


def main() -> None:
    parser = argparse.ArgumentParser(prog="benchmark-profile", description=__doc__)
    parser.add_argument("build", help=argparse.SUPPRESS)
    parser.add_argument("--seconds", type=int, choices=range(10, 601, 10), default=30, metavar="S",
                        help="of each run, in steps of 10")
    parser.add_argument("--runs", type=int, choices=range(1, 100), default=3, metavar="N")
    parser.add_argument("--stacks", nargs="*", choices=list(benchmark_stacks.PROGRAMS),
                        help="instead, unwind these programs (all) beside perf record and report")
    parser.add_argument("--frequency", type=int, default=benchmark_stacks.FREQUENCY, metavar="HZ",
                        help="of both profilers, with --stacks")
    parser.add_argument("--soak", action="store_true",
                        help="instead, follow the memory of one long profile (give --seconds 600)")
    options = parser.parse_args()
    ptop = f"{options.build}/ptop"
    if options.stacks is not None:
        benchmark_stacks.compare_all(ptop, options.stacks or list(benchmark_stacks.PROGRAMS),
                                     options.seconds, options.frequency)
    elif options.soak:
        benchmark_stacks.soak(ptop, options.seconds)
    else:
        compare_pane(options.build, options.seconds, options.runs)


if __name__ == "__main__":
    main()
