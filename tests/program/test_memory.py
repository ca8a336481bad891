"""Resident memory, against ps."""

import contextlib
import os
import subprocess

import pytest

from support.programs import rows


@pytest.fixture(params=["task", "switch"])
def engine(request):
    if request.param == "switch":
        request.getfixturevalue("bpf")
    return "--engine", request.param


def ps(field, pid):
    return subprocess.check_output(["ps", "-o", f"{field}=", "-p", str(pid)], text=True).strip()


@pytest.mark.parametrize("last_step", ["pause", "spin=60"])
def test_rss_is_what_ps_gives(ptop, workload, ini, engine, last_step):
    pid = workload.start("spin=0.01", "say", last_step).said()
    options = (*engine, "-p", pid, "-n", "2", "-d", "0.1", "--screen", "s", "--config",
               ini("[screen s]\ncolumns = pid, rss"))
    while True:  # until the process has stopped growing
        before = ps("rss", pid)
        frames = ptop.frames(*options)
        if before == ps("rss", pid):
            break
    assert [row["rss"] for row in rows(frames, pid=pid)] == [int(before) * 1024] * 2


def shown_size(pid):
    kib = int(ps("rss", pid))
    return f"{kib}K" if kib < 1000 else f"{kib / 1024:.2f}M"


def polled_files(pid):
    paths = []
    for name in os.listdir(f"/proc/{pid}/fd"):
        with contextlib.suppress(FileNotFoundError):
            paths.append(os.readlink(f"/proc/{pid}/fd/{name}"))
    return [path for path in paths if "/statm" in path]


def test_kept_files_follow_an_exec_and_are_closed(terminal, ptop, workload, ini, bpf, scratch):
    gate = scratch / "gate"
    os.mkfifo(gate)
    changing = subprocess.Popen(["sh", "-c", f"read line <{gate}; exec sleep 1000"])
    pid = changing.pid
    try:
        sleeper = workload.start("pause")
        screen = terminal(ptop, "--engine", "switch", "-d", "0.1", "-p", f"{pid},{sleeper.pid}",
                          "--screen", "s", "--config",
                          ini("[screen s]\ncolumns = pid, rss, cmdline"))
        screen.until(lambda: f"/proc/{pid}/statm" in polled_files(screen.process.pid))
        gate.write_text("go\n")
        screen.until(lambda: [str(pid), shown_size(pid), "sleep", "1000"]
                     in [line.split() for line in screen.lines])
    finally:
        changing.kill()
        changing.wait()
    screen.until(lambda: polled_files(screen.process.pid) == [f"/proc/{sleeper.pid}/statm"])
