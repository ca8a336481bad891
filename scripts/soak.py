#!/usr/bin/python3
"""Fails if the monitor ends by itself, or if its memory or descriptors keep growing."""

import fcntl
import os
import random
import signal
import struct
import subprocess
import sys
import tempfile
import termios
import time

from benchmark import Monitor, drain

PARTS = 10
CHURN = ["repeat=9999999:join+sleep=0.01+fork=name=brief+faults=50",
         "repeat=9999999:join+sleep=0.01+thread=naps=5",
         "repeat=9999999:join+fork=name=longer+repeat=20:thread=naps=1500+join",
         "repeat=9999999:spin=0.01+sleep=0.1"]
# All but those that quit, save a file, confirm a signal, renice or pin.
KEYS = [*"123456789[]/\\nt+-<>IPMNuHKipcFTZ dkRohfegb,.{}lL", *"*=^$UwWX",
        *["\r", "\x1b", "\t", "2"] * 6,
        *(f"\x1bO{key}" for key in "ABCDHF"), "\x1b[5~", "\x1b[6~", "\x7f"]


def disturb(monitor: Monitor, chance: random.Random) -> None:
    choice = chance.random()
    if choice < 0.05:
        size = struct.pack("4H", chance.randint(1, 70), chance.randint(1, 250), 0, 0)
        fcntl.ioctl(monitor.terminal, termios.TIOCSWINSZ, size)
        monitor.process.send_signal(signal.SIGWINCH)
    elif choice < 0.06:
        monitor.process.send_signal(signal.SIGSTOP)
        drain([monitor], chance.random() * 2)
        monitor.process.send_signal(signal.SIGCONT)
    elif choice < 0.08:
        os.write(monitor.terminal, b"\x1b")
        drain([monitor], 0.1)
        os.write(monitor.terminal, b"d0.2\r")
    else:
        os.write(monitor.terminal, chance.choice(KEYS).encode())
    drain([monitor], 0.05)


def come_to_rest(monitor: Monitor) -> None:
    """Live and unpaused on the software screen, so that levels can be compared."""
    for keys in (*[b"\x1b"] * 6, b"l", b"2", b"d0.2\r"):
        os.write(monitor.terminal, keys)
        drain([monitor], 0.2)
    drain([monitor], 5)


def soak(monitor: Monitor, seconds: float) -> list[tuple[float, int]]:
    chance = random.Random(1)
    levels = []
    print("| seconds | resident MB | descriptors |\n|--:|--:|--:|")
    for part in range(1, PARTS + 1):
        while time.monotonic() < monitor.started + seconds * part / PARTS:
            disturb(monitor, chance)
        come_to_rest(monitor)
        memory, descriptors = monitor.megabytes("VmRSS"), monitor.descriptors()
        levels.append((memory, descriptors))
        print(f"| {seconds * part / PARTS:.0f} | {memory:.1f} | {descriptors} |", flush=True)
    return levels


def main(build: str, engine: str, seconds: str = "600") -> None:
    if not os.environ.get("PTOP_ISOLATED"):
        sys.exit("soak: cannot make a PID namespace; run it as root")
    churn = [subprocess.Popen([f"{build}/tests/workload", step]) for step in CHURN]
    with tempfile.TemporaryDirectory() as home:
        monitor = Monitor([f"{build}/ptop", "--engine", engine, "-d", "0.2"], home)
        try:
            levels = soak(monitor, float(seconds))
        except (OSError, StopIteration):
            sys.exit(f"soak: ptop ended with status {monitor.process.wait()}")
        finally:
            monitor.stop()
            for process in churn:
                process.kill()
    for name, series, slack in zip(("memory", "descriptors"), zip(*levels), (1, 40)):
        if min(series[-2:]) > max(series[:PARTS // 2]) + slack:
            sys.exit(f"soak: growth in {name}")


if __name__ == "__main__":
    main(*sys.argv[1:])
