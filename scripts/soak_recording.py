#!/usr/bin/python3
"""Fails if a kill loses more than a frame, if a folder outgrows its size, or if memory grows.

One recorder is killed at random. Another is left alone, and a screen follows the first's folder.
"""

import contextlib
import os
import pathlib
import random
import subprocess
import sys
import tempfile
import time

from benchmark import Monitor, drain
from soak import CHURN, PARTS

KEEP = 2 << 20
OPTIONS = ["--keep", "2M", "-d", "0.05"]


def size_of(folder: pathlib.Path) -> int:
    size = 0
    for file in sorted(folder.glob("*"), reverse=True):
        with contextlib.suppress(FileNotFoundError):
            size += file.stat().st_blocks * 512
    return size


def record_until_killed(ptop: str, folder: pathlib.Path, seconds: float,
                        others: list[Monitor]) -> int:
    """Returns how many of the frames that it printed are not in the folder."""
    with tempfile.TemporaryFile() as output:
        recorder = subprocess.Popen([ptop, "record", folder, *OPTIONS, "--format", "json"],
                                    stdout=output)
        drain(others, seconds)
        if recorder.poll() is not None:
            sys.exit(f"soak-recording: the recorder ended with status {recorder.returncode}")
        recorder.kill()
        recorder.wait()
        output.seek(0)
        printed = output.read().split(b"\n")[:-1]
    if size_of(folder) > KEEP:
        sys.exit("soak-recording: the folder is larger than --keep")
    if not printed:
        return 0
    played = subprocess.run([ptop, "replay", folder, "--format", "json", "--from",
                             f"-{seconds + 2:.0f}s"], capture_output=True, check=True).stdout
    return len(set(printed) - set(played.splitlines()))


def soak(ptop: str, home: pathlib.Path, seconds: float) -> None:
    chance, folder = random.Random(1), home / "killed"
    subprocess.run([ptop, "record", folder, *OPTIONS, "-n", "1"], check=True)
    steady = Monitor([ptop, "record", str(home / "steady"), *OPTIONS], str(home))
    screen = Monitor([ptop, "replay", str(folder)], str(home))
    losses: list[int] = []
    levels = []
    print("| seconds | kills | frames lost | recorder's MB | descriptors | screen's MB "
          "| descriptors |\n" + "|--:" * 7 + "|")
    try:
        for part in range(1, PARTS + 1):
            while time.monotonic() < steady.started + seconds * part / PARTS:
                losses.append(record_until_killed(ptop, folder, chance.uniform(0, 6),
                                                  [steady, screen]))
                os.write(screen.terminal, b"l")
            levels.append([measure for each in (steady, screen)
                           for measure in (each.megabytes("VmRSS"), each.descriptors())])
            print(f"| {seconds * part / PARTS:.0f} | {len(losses)} | {sum(losses)} | "
                  + " | ".join(f"{level:.3g}" for level in levels[-1]) + " |", flush=True)
    finally:
        steady.stop()
        screen.stop()
    if max(losses) > 1 or size_of(home / "steady") > KEEP:
        sys.exit("soak-recording: a kill lost more than a frame, or a folder is too large")
    for series, slack in zip(zip(*levels), (1, 40, 1, 2)):
        if min(series[-2:]) > max(series[:PARTS // 2]) + slack:
            sys.exit("soak-recording: growth in memory or descriptors")


def main(build: str, seconds: str = "600") -> None:
    if not os.environ.get("PTOP_ISOLATED"):
        sys.exit("soak-recording: cannot make a PID namespace; run it as root")
    churn = [subprocess.Popen([f"{build}/tests/workload", step]) for step in CHURN]
    try:
        with tempfile.TemporaryDirectory() as home:
            soak(f"{build}/ptop", pathlib.Path(home), float(seconds))
    finally:
        for process in churn:
            process.kill()


if __name__ == "__main__":
    main(*sys.argv[1:])
