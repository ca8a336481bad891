"""The parts of benchmark-recording that measure a recorder which is left on."""

import contextlib
import os
import pathlib
import random
import subprocess
import sys
import time
from typing import NamedTuple

from benchmark import Monitor
from benchmark_peaks import search_week

CGROUPS = 200
JOB = "faults=50"
SHORT_PROCESSES = 5  # in each frame
FRAMES = 120
DELAY = 0.25  # a frame stands for a second
DAY = 86400


def cgroup_hierarchy() -> pathlib.Path:
    with open("/proc/self/mountinfo") as lines:
        mounts = [line.split() for line in lines if " - cgroup" in line]
    for mount in sorted(mounts, key=lambda mount: "perf_event" not in mount[-1]):
        if "perf_event" in mount[-1] or mount[-3] == "cgroup2":
            return pathlib.Path(mount[4])
    sys.exit("benchmark-recording: there is no cgroup hierarchy for perf events")


class Load(NamedTuple):
    """What 200 cgroups do. Five short processes also run in each frame."""

    name: str
    living: int  # how many of the cgroups hold a process that stays
    active: int  # how many of those processes run in every frame
    frames_each_new: int  # a cgroup is replaced this often


LOADS = [Load("a new cgroup for a short job in every frame", 0, 0, 1),
         Load("200 services, 5 always running, one replaced every 30 s", CGROUPS, 5, 30),
         Load("200 services, 20 always running, one replaced every second", CGROUPS, 20, 1)]


class Containers:
    """Cgroups with names like Docker's, whose 64 random digits do not compress."""

    def __init__(self, workload: pathlib.Path) -> None:
        self.workload = workload
        self.chance = random.Random(1)
        self.parent = cgroup_hierarchy() / f"ptop-benchmark-{time.time_ns()}.slice"
        self.parent.mkdir()
        self.members: list[tuple[pathlib.Path, "subprocess.Popen[bytes]"]] = []

    def start(self, step: str) -> None:
        cgroup = self.parent / f"docker-{self.chance.getrandbits(256):064x}.scope"
        cgroup.mkdir()
        process = subprocess.Popen([self.workload, "name=service", "wait", step],
                                   stdin=subprocess.PIPE)
        self.members.append((cgroup, process))
        (cgroup / "cgroup.procs").write_text(str(process.pid))
        assert process.stdin
        with process.stdin as go:
            go.write(b"\n")
        if step == JOB:
            process.wait()

    def stop(self, index: int) -> None:
        cgroup, process = self.members.pop(index)
        process.kill()
        process.wait()
        cgroup.rmdir()

    def close(self) -> None:
        while self.members:
            self.stop(0)
        self.parent.rmdir()


def record_load(build: pathlib.Path, file: pathlib.Path, load: Load) -> None:
    workload, step = build / "tests/workload", "pause" if load.living else JOB
    with contextlib.closing(Containers(workload)) as containers:
        for number in range(CGROUPS):
            containers.start("wake=50" if number < load.active else step)
        recorder = subprocess.Popen([build / "ptop", "record", file, "--engine", "switch", "-d",
                                     str(DELAY), "-n", str(FRAMES)])
        started, frame = time.monotonic(), 0
        while recorder.poll() is None:
            frame += 1
            if frame % load.frames_each_new == 0:
                containers.stop(load.active)
                containers.start(step)
            for _ in range(SHORT_PROCESSES):
                subprocess.run([workload, "name=job", JOB], check=True)
            time.sleep(max(0, started + frame * DELAY - time.monotonic()))
    if recorder.returncode:
        sys.exit("benchmark-recording: the switch engine did not record")


def show_days(build: pathlib.Path, home: pathlib.Path) -> None:
    print("| 200 cgroups and five short processes a second, with | MB a day (at most 150) |"
          "\n|---|--:|")
    for number, load in enumerate(LOADS):
        file = home / f"load-{number}.ptop"
        record_load(build, file, load)
        print(f"| {load.name} | {file.stat().st_size / FRAMES * DAY / 1e6:.0f} |", flush=True)


def make_week(build: pathlib.Path, short: pathlib.Path) -> pathlib.Path:
    """The recorder's own code writes an hour, of which the week holds copies."""
    hour, folder = short.with_name("hour.ptop"), short.with_name("week")
    with open(short) as source, open(hour, "w") as sink:
        subprocess.run([build / "tests/stretch-recording", "3600"], stdin=source, stdout=sink,
                       check=True)
    folder.mkdir()
    with open(hour) as source:
        subprocess.run([build / "tests/repeat-recording", str(7 * 24), folder], stdin=source,
                       check=True)
    return folder


def forget_cached(file: pathlib.Path) -> None:
    with open(file) as opened:
        os.fsync(opened.fileno())
        os.posix_fadvise(opened.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def open_week(build: pathlib.Path, folder: pathlib.Path) -> None:
    files = list(folder.iterdir())
    megabytes = sum(file.stat().st_size for file in files) / 1e6
    for file in files:
        forget_cached(file)
    screen = Monitor([str(build / "ptop"), "replay", str(folder), "--from", "+3d12h30m"],
                     str(folder.parent))
    output = b""
    while b"service" not in output:
        output = output[-16:] + os.read(screen.terminal, 1 << 16)
    print(f"\nA week in {len(files)} files of {megabytes:.0f} MB, not cached: the first screen "
          f"took {time.monotonic() - screen.started:.3f} s (at most 1), in "
          f"{screen.megabytes('VmHWM'):.1f} MB (at most 64)")
    screen.stop()


def measure_folder(build: pathlib.Path, home: pathlib.Path) -> None:
    show_days(build, home)
    week = make_week(build, home / "load-1.ptop")
    open_week(build, week)
    search_week(build, week, forget_cached)
