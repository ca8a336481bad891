"""The parts of benchmark-recording that search a week, and measure what its summaries cost."""

import os
import pathlib
import re
import select
import struct
import subprocess
import sys
import time
from typing import Callable

from benchmark import Monitor

SUMMARY = 10
HEADER = struct.Struct("<4xB3xI24x")  # a record's kind, and the size of its payload
SIGNATURE_SIZE = 12


def summary_bytes(file: pathlib.Path) -> int:
    data, at, size = file.read_bytes(), SIGNATURE_SIZE, 0
    while at < len(data):
        kind, packed = HEADER.unpack_from(data, at)
        size += HEADER.size + packed if kind == SUMMARY else 0
        at += HEADER.size + packed
    return size


def print_peaks(ptop: pathlib.Path, folder: pathlib.Path) -> tuple[float, float]:
    """Gives the seconds and the peak megabytes, which GNU time keeps apart from Python's."""
    started = time.monotonic()
    result = subprocess.run(["time", "-f", "%M", ptop, "replay", folder, "--peaks"], check=True,
                            stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    return time.monotonic() - started, int(result.stderr.split()[-1]) / 1024


def draw_graph(ptop: pathlib.Path, folder: pathlib.Path) -> tuple[float, float]:
    """The key for the next peak is answered only once the whole graph is there."""
    screen, output, asked = Monitor([str(ptop), "replay", str(folder)], str(folder.parent)), b"", 0
    while not re.search(rb" peak|stands out", output):
        if not select.select([screen.terminal], [], [], 60)[0]:
            sys.exit("benchmark-recording: the replay found no peak")
        output = output[-16:] + os.read(screen.terminal, 1 << 16)
        asked = asked or os.write(screen.terminal, b"j")
    figures = time.monotonic() - screen.started, screen.megabytes("VmHWM")
    screen.stop()
    return figures


def search_week(build: pathlib.Path, folder: pathlib.Path,
                forget_cached: Callable[[pathlib.Path], None]) -> None:
    files = sorted(folder.iterdir())
    print(f"Summaries are {100 * summary_bytes(files[0]) / files[0].stat().st_size:.2f}% of it.\n")
    print("| in that week | seconds, not cached (at most 3) | cached | peak MB (at most 64) |"
          "\n|---|--:|--:|--:|")
    for name, search in ("the whole graph", draw_graph), ("--peaks", print_peaks):
        for file in files:
            forget_cached(file)
        cold, megabytes = search(build / "ptop", folder)
        print(f"| {name} | {cold:.2f} | {search(build / 'ptop', folder)[0]:.2f} "
              f"| {megabytes:.1f} |")
