#!/usr/bin/python3
"""Opens the Functions pane on a large program, and times keys from then on, as symbols load."""

import argparse
import itertools
import os
import pathlib
import select
import statistics
import subprocess
import sys
import tempfile
import time

from benchmark import Monitor, drain

TARGET_MS = 50
KEY_PERIOD = 0.03
DOWN, UP = b"\x1bOB", b"\x1bOA"
# A search's prompt would take Ctrl-L as text, so a whole search goes as one key.
KEYS = [DOWN, DOWN, b"f", UP, UP, b"z", DOWN, b"-", b"K", b"t", DOWN, b"l", b"T", b"/e\r",
        b"n", b"\r", DOWN, b"l"]
# Ctrl-L follows each key. Its answer starts by clearing the screen and ends with the last button,
# which tells it from a frame that was due anyway.
REDRAW, CLEAR = b"\x0c", b"\x1b[2J"
LAST_BUTTON = b"Quit"
SOURCE = """
struct S{n} {{ int a; bool operator<(const S{n} &o) const {{ return a < o.a; }} }};
int f{n}() {{
    std::map<S{n}, std::vector<S{n}>> m;
    std::sort(m[{{1}}].begin(), m[{{1}}].end());
    return m.size();
}}
"""


def start_compiler(home: str) -> "subprocess.Popen[bytes]":
    source = pathlib.Path(home, "large.ii")
    headers = subprocess.run(["g++", "-E", "-x", "c++", "-"], check=True, capture_output=True,
                             input="#include <bits/stdc++.h>", text=True).stdout
    source.write_text(headers + "".join(SOURCE.format(n=n) for n in range(3000)))
    path = subprocess.check_output(["g++", "-print-prog-name=cc1plus"], text=True).strip()
    return subprocess.Popen([path, "-quiet", "-fpreprocessed", "-O2", source, "-o", os.devnull])


def answer_ms(monitor: Monitor, key: bytes) -> float:
    drawn = b""
    start = time.monotonic()
    os.write(monitor.terminal, key + REDRAW)
    while LAST_BUTTON not in drawn.partition(CLEAR)[2]:
        if not select.select([monitor.terminal], [], [], 10)[0]:
            sys.exit("benchmark-keys: no answer in 10 s")
        drawn += os.read(monitor.terminal, 1 << 16)
    return 1000 * (time.monotonic() - start)


def time_keys(monitor: Monitor, seconds: int) -> list[float]:
    drain([monitor], 1)
    times = [answer_ms(monitor, b"x")]
    end = time.monotonic() + seconds
    for key in itertools.cycle(KEYS):
        drain([monitor], KEY_PERIOD)
        times.append(answer_ms(monitor, key))
        if time.monotonic() > end:
            break
    return times


def main() -> None:
    parser = argparse.ArgumentParser(prog="benchmark-keys", description=__doc__)
    parser.add_argument("build", help=argparse.SUPPRESS)
    parser.add_argument("--seconds", type=int, default=15, metavar="S")
    parser.add_argument("--command", help="to sample in place of cc1plus; a shell runs it")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home, (
            subprocess.Popen("exec " + options.command, shell=True) if options.command
            else start_compiler(home)) as busy:
        monitor = Monitor([f"{options.build}/ptop", "-p", str(busy.pid)], home)
        try:
            times = time_keys(monitor, options.seconds)
            if busy.poll() is not None:
                sys.exit("benchmark-keys: the program ended too soon")
        finally:
            monitor.stop()
            busy.kill()
    print(f"{len(times)} keys: median {statistics.median(times):.1f} ms, "
          f"99th percentile {statistics.quantiles(times, n=100)[98]:.1f} ms, "
          f"slowest {max(times):.1f} ms "
          f"(at most {TARGET_MS}: {'met' if max(times) <= TARGET_MS else 'MISSED'})")


if __name__ == "__main__":
    main()
