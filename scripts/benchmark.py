#!/usr/bin/python3
"""Runs the monitors side by side on 160x50 terminals, among many sleeping processes."""

import argparse
import fcntl
import json
import os
import pty
import select
import statistics
import struct
import subprocess
import sys
import tempfile
import termios
import time

THREADS = 5
WAKERS = 10
WARM_UP_SECONDS = 3
STARTS = 7
PIPE_ROUNDS = 30000
CHURN = 100000
THREE_RULES = """
[alert runaway]
when = cpu > 90
for = 3s
profile = 2s
[alert starved]
enabled = yes
[alert machine_full]
enabled = yes
"""


class Monitor:
    """A program on a terminal of its own, whose output is read and dropped."""

    def __init__(self, command: list[str], home: str) -> None:
        self.terminal, other_end = pty.openpty()
        fcntl.ioctl(other_end, termios.TIOCSWINSZ, struct.pack("4H", 50, 160, 0, 0))
        environment = {"PATH": os.environ["PATH"], "HOME": home, "TERM": "xterm-256color",
                       "LANG": "C.UTF-8", "XDG_STATE_HOME": tempfile.mkdtemp(dir=home)}
        self.started = time.monotonic()
        self.process = subprocess.Popen(command, stdin=other_end, stdout=other_end,
                                        stderr=other_end, env=environment, start_new_session=True)
        os.close(other_end)

    def seconds_to_first_screen(self) -> float:
        output = b""
        while b"crowd" not in output and b"workload" not in output:
            output = output[-16:] + os.read(self.terminal, 1 << 16)
        return time.monotonic() - self.started

    def cpu_seconds(self) -> float:
        return time.clock_gettime(~self.process.pid << 3 | 2)  # the process's CPU clock

    def megabytes(self, key: str) -> float:
        with open(f"/proc/{self.process.pid}/status") as status:
            return next(int(line.split()[1]) for line in status if line.startswith(key)) / 1024

    def descriptors(self) -> int:
        return len(os.listdir(f"/proc/{self.process.pid}/fd"))

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()
        os.close(self.terminal)


def drain(monitors: list[Monitor], seconds: float) -> None:
    end = time.monotonic() + seconds
    while (left := end - time.monotonic()) > 0:
        for terminal in select.select([each.terminal for each in monitors], [], [], left)[0]:
            os.read(terminal, 1 << 16)


def switch_ns(prefix: list[str]) -> float:
    """Two processes on one CPU pass a byte to and fro: two switches in each round."""
    output = subprocess.run(
        [*prefix, "taskset", "-c", "0", "perf", "bench", "-f", "simple", "sched", "pipe", "-l",
         str(PIPE_ROUNDS)], capture_output=True, text=True, check=True).stdout
    return float(output.split()[0]) * 1e9 / (2 * PIPE_ROUNDS)


def compare_switches(ptop: str) -> None:
    events = ["-e", "task-clock,page-faults,cpu-migrations"]
    switch_engine = [ptop, "--engine", "switch", "--output", "/dev/null"]
    prefixes: dict[str, list[str]] = {
        "nothing": [], "perf stat": ["perf", "stat", *events, "--"],
        "ptop, the same events": [*switch_engine, *events, "--"],
        "ptop, time screen": [*switch_engine, "--screen", "time", "--"]}
    runs = [{name: switch_ns(prefix) for name, prefix in prefixes.items()} for _ in range(41)]
    print("| counted by | ns for each switch | added |\n|---|--:|--:|")
    for name in prefixes:
        print(f"| {name} | {statistics.median(run[name] for run in runs):.0f} "
              f"| {statistics.median(run[name] - run['nothing'] for run in runs):.0f} |")


def follow_churn(ptop: str, workload: str, home: str) -> None:
    with tempfile.NamedTemporaryFile("r") as frames:
        options = [ptop, "--engine", "switch"]
        monitors = [Monitor(options, home),
                    Monitor([*options, "--format", "json", "--output", frames.name], home)]
        drain(monitors, WARM_UP_SECONDS)
        before = [monitor.megabytes("VmRSS") for monitor in monitors]
        churn = subprocess.Popen([workload, "name=churn", f"repeat={CHURN}:join+fork=exit=0",
                                  "join"])
        while churn.poll() is None:
            drain(monitors, 0.2)
        drain(monitors, 8)
        print("| | MB before | at the peak | after |\n|---|--:|--:|--:|")
        for name, monitor, level in zip(("screen", "JSON"), monitors, before):
            print(f"| {name} | {level:.1f} | {monitor.megabytes('VmHWM'):.1f} "
                  f"| {monitor.megabytes('VmRSS'):.1f} |")
            monitor.stop()
        seen = overflows = 0
        for frame in map(json.loads, frames):
            seen += sum(row["exited"] and row["ppid"] == churn.pid for row in frame["rows"])
            overflows += frame["overflowed"]
    print(f"\n{seen} of {CHURN} processes had a row; {overflows} frames reported an overflow.")


def start_crowd(workload: str, processes: int) -> list["subprocess.Popen[bytes]"]:
    crowd = []
    for number in range(processes):
        step = "wake=50" if number < WAKERS else "pause"
        crowd.append(subprocess.Popen(
            [workload, "name=crowd", f"repeat={THREADS - 1}:thread={step}", step]))
    time.sleep(1)
    return crowd


def first_screen_ms(command: list[str], home: str) -> float:
    times = []
    for _ in range(STARTS):
        monitor = Monitor(command, home)
        times.append(monitor.seconds_to_first_screen())
        monitor.stop()
    return 1000 * statistics.median(times)


def compare(commands: dict[str, list[str]], seconds: int, home: str) -> None:
    first_screens = {name: "" if "record" in command else f"{first_screen_ms(command, home):.0f}"
                     for name, command in commands.items()}
    monitors = {}
    for name, command in commands.items():
        monitors[name] = Monitor(command, home)
        drain(list(monitors.values()), 0.3)  # so that their refreshes do not fall together
    drain(list(monitors.values()), WARM_UP_SECONDS)
    before = {name: monitor.cpu_seconds() for name, monitor in monitors.items()}
    drain(list(monitors.values()), seconds)
    used = {name: monitor.cpu_seconds() - before[name] for name, monitor in monitors.items()}
    print("| | CPU ms each second | share of top's | resident MB | peak MB | descriptors "
          "| first screen, ms |\n|---|--:|--:|--:|--:|--:|--:|")
    for name, monitor in monitors.items():
        print(f"| {name} | {1000 * used[name] / seconds:.2f} | {used[name] / used['top']:.3f} "
              f"| {monitor.megabytes('VmRSS'):.1f} | {monitor.megabytes('VmHWM'):.1f} "
              f"| {monitor.descriptors()} | {first_screens[name]} |")
        monitor.stop()


def among_a_crowd(ptop: str, workload: str, options: argparse.Namespace, home: str) -> None:
    has_bpf = not subprocess.run(
        [ptop, "--engine", "switch", "--output", "/dev/null", "--", "true"], check=False).returncode
    commands = {f"ptop, {engine} engine, {screen} screen":
                [ptop, "-d", "1", "--engine", engine, "--screen", screen]
                for engine in (("switch", "task") if has_bpf else ("task",))
                for screen in ("time", "software")}
    commands |= {"top": ["top", "-d", "1"], "htop": ["htop", "-d", "10"]}
    crowd = start_crowd(workload, options.processes)
    if options.part == "alerts":
        with open(f"{home}/rules.ini", "w") as rules:
            rules.write(THREE_RULES)
        commands = {"top": commands["top"], "ptop record": [ptop, "record", f"{home}/plain.ptop"]}
        for engine in ("switch", "task") if has_bpf else ("task",):
            commands[f"into a folder, three rules, {engine} engine"] = [
                ptop, "record", f"{home}/{engine}", "--keep", "1G", "--engine", engine,
                "--config", f"{home}/rules.ini"]
    if options.part == "per-thread":
        commands = {"top": commands["top"], "perf stat --per-thread": [
            "perf", "stat", "-I", "1000", "--per-thread", "-e",
            "task-clock,page-faults,cpu-migrations", "-p",
            ",".join(str(process.pid) for process in crowd)]}
    try:
        print(f"{options.processes} processes of {THREADS} threads, {options.seconds} s\n")
        compare(commands, options.seconds, home)
    finally:
        for process in crowd:
            process.kill()
            process.wait()


def main() -> None:
    parser = argparse.ArgumentParser(prog="benchmark", description=__doc__)
    parser.add_argument("build", help=argparse.SUPPRESS)
    parser.add_argument("--part", default="crowd",
                        choices=("crowd", "alerts", "per-thread", "switches", "churn"))
    parser.add_argument("--processes", type=int, default=1000)
    parser.add_argument("--seconds", type=int, default=30)
    options = parser.parse_args()
    if not os.environ.get("PTOP_ISOLATED"):
        sys.exit("benchmark: cannot make a PID namespace; run it as root")
    ptop, workload = f"{options.build}/ptop", f"{options.build}/tests/workload"
    with tempfile.TemporaryDirectory() as home:
        if options.part == "switches":
            compare_switches(ptop)
        elif options.part == "churn":
            follow_churn(ptop, workload, home)
        else:
            among_a_crowd(ptop, workload, options, home)


if __name__ == "__main__":
    main()
