"""Runs ptop and the workloads, and reads what they print."""

import json
import os
import select
import shutil
import subprocess
import time

import pytest

NOBODY = 65534
IS_ROOT = os.geteuid() == 0
AS_NOBODY = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if IS_ROOT else {}
NUMBERED = {"exact", "scaled", "partial", "idle"}


def read_paranoid():
    try:
        with open("/proc/sys/kernel/perf_event_paranoid") as file:
            return int(file.read())
    except OSError:
        return 4


def eventually(condition, seconds=60):
    end = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < end, "it never came true"
        time.sleep(0.02)
    return result


def stolen_seconds():
    """The time that a hypervisor has taken from all CPUs so far."""
    with open("/proc/stat") as stat:
        return int(stat.readline().split()[8]) / os.sysconf("SC_CLK_TCK")


def state_of(tid):
    """The scheduler's letter for a thread, as ps shows it. It is X once the thread is gone."""
    try:
        with open(f"/proc/{tid}/stat", "rb") as file:
            return chr(file.read().rsplit(b") ", 1)[1][0])
    except (FileNotFoundError, ProcessLookupError):
        return "X"


def sleeps_of(tid):
    with open(f"/proc/{tid}/status") as file:
        return next(int(line.split()[1]) for line in file if line.startswith("voluntary_ctxt"))


def perf_stat(events, *command, **options):
    """perf's count of each event for a command; None where it has none."""
    result = subprocess.run(["perf", "stat", "-x;", "-e", events, "--", *map(str, command)],
                            capture_output=True, text=True, env={**os.environ, "LC_ALL": "C"},
                            **options)
    fields = [line.split(";") for line in result.stderr.splitlines() if line.count(";") > 3]
    return [None if row[0].startswith("<") else float(row[0]) for row in fields]


PARANOID = read_paranoid()
HAS_PERF = bool(shutil.which("perf")) and any(perf_stat("page-faults", "true"))

# For a test that judges counts of the whole machine or a share of a CPU, or that uses something of
# which the machine has only one, such as a name in /tmp or a user's allowance of locked memory.
alone = pytest.mark.alone
needs_root = pytest.mark.skipif(not IS_ROOT, reason="needs root")
needs_perf = pytest.mark.skipif(not HAS_PERF, reason="needs a working perf to compare with")
needs_isolation = pytest.mark.skipif(
    not os.environ.get("PTOP_ISOLATED"), reason="needs a PID namespace of its own")


class Program:
    """A program that reads no configuration of the user who runs the tests."""

    def __init__(self, path, env):
        self.path = path
        self.env = env
        self.options = []
        self.started = []

    def command(self, *arguments):
        return [str(word) for word in (self.path, *self.options, *arguments)]

    def run(self, *arguments, status=0, env=None, **options):
        options.setdefault("stdout", subprocess.PIPE)
        result = subprocess.run(self.command(*arguments), stderr=subprocess.PIPE, timeout=60,
                                env={**os.environ, **self.env, **(env or {})},
                                encoding="utf-8", **options)
        assert status is None or result.returncode == status, result.stderr
        return result

    def start(self, *arguments, **options):
        options.setdefault("stdout", subprocess.PIPE)
        process = Running(self.command(*arguments), stdin=subprocess.PIPE, bufsize=0,
                          env={**os.environ, **self.env}, **options)
        self.started.append(process)
        return process

    def frames(self, *arguments, **options):
        output = self.run("--format", "json", *arguments, **options).stdout
        return [json.loads(line) for line in output.splitlines()]

    def stream(self, *arguments, **options):
        return self.start("--format", "json", *arguments, **options)

    def stop_all(self):
        for process in self.started:
            with process:
                process.kill()


class Running(subprocess.Popen):
    unread = b""

    def line(self):
        while b"\n" not in self.unread:
            assert select.select([self.stdout], [], [], 30)[0], "no output for 30 seconds"
            data = os.read(self.stdout.fileno(), 1 << 20)
            if not data:
                return None
            self.unread += data
        line, self.unread = self.unread.split(b"\n", 1)
        return line.decode()

    def said(self):
        """The id that a workload's `say` step printed."""
        return int(self.line())

    def asleep(self):
        """The same id, once that thread has gone on to its `wait` or `pause` step."""
        tid = self.said()
        eventually(lambda: state_of(tid) == "S")
        return tid

    def go(self):
        """Lets a workload past a `wait` step."""
        self.stdin.write(b"\n")

    def frame(self):
        return json.loads(self.line())

    def frames_until(self, condition):
        frames = []
        end = time.monotonic() + 30
        while not frames or not condition(frames[-1]):
            assert time.monotonic() < end, frames[-1]
            frames.append(self.frame())
        return frames

    def frames_to_now(self):
        """Up to the first frame whose whole interval lies after this call."""
        now = time.time()
        return self.frames_until(lambda frame: frame["time"] - frame["interval"] > now)

    def remaining_frames(self):
        return [json.loads(line) for line in iter(self.line, None)]


def rows(frames, **wanted):
    return [row for frame in frames for row in frame["rows"]
            if all(row.get(key) == value for key, value in wanted.items())]


def total(some_rows, event):
    return sum(row["counters"][event]["value"] or 0 for row in some_rows)


def statuses(some_rows, event):
    return {row["counters"][event]["status"] for row in some_rows} - {"idle"}
