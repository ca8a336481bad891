"""Resident memory, against ps."""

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
