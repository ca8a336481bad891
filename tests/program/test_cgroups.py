"""The cgroups view, on cgroups that the tests make."""

import pathlib

import pytest

from support.programs import (AS_NOBODY, PARANOID, needs_isolation, needs_root, rows, statuses,
                              total)

pytestmark = [needs_root, pytest.mark.usefixtures("counting")]
CONTAINER = "docker-" + "0123456789abcdef" * 4 + ".scope"


def hierarchy():
    mounts = [line.split() for line in open("/proc/self/mountinfo") if " - cgroup" in line]
    for mount in sorted(mounts, key=lambda mount: "perf_event" not in mount[-1]):
        if mount[3] == "/" and ("perf_event" in mount[-1] or mount[-3] == "cgroup2"):
            return pathlib.Path(mount[4])
    pytest.skip("no cgroup hierarchy for perf events")


@pytest.fixture
def family(workload, scratch):
    """A process in a parent cgroup and one in each of its two children, waiting to fault."""
    top = f"/{scratch.name}.slice"
    paths = [top, f"{top}/web\\x2dapp.service", f"{top}/{CONTAINER}"]
    directories = [hierarchy() / path[1:] for path in paths]
    try:
        for directory in directories:
            directory.mkdir()
    except OSError as error:
        pytest.skip(f"cannot make a cgroup: {error}")
    members = {}
    for number, (path, directory) in enumerate(zip(paths, directories), 1):
        members[path] = workload.start(f"name=member{number}", "say", "wait",
                                       f"faults={number * 5000}", "say", "wake=50")
        (directory / "cgroup.procs").write_text(str(members[path].said()))
    yield members
    for process, directory in reversed(list(zip(members.values(), directories))):
        process.kill()
        process.wait()
        directory.rmdir()


@pytest.fixture(params=["task", "switch"])
def engine(request):
    if request.param == "switch":
        request.getfixturevalue("bpf")
    return ("--engine", request.param)


def test_parents_hold_their_childrens_counts_once(ptop, family, engine):
    stream = ptop.stream(*engine, "--view", "cgroups", "-d", "0.2", "-e", "page-faults")
    assert stream.frame()["view"] == "cgroups"
    for process in family.values():
        process.go()
        process.said()
    frames = stream.frames_to_now()
    for path, known in zip(family, (30000, 10000, 15000)):
        found = rows(frames, cgroup=path)
        assert known <= total(found, "page-faults") < known + 100
        assert statuses(found, "page-faults") == {"exact"} and found[-1]["metrics"]["cpu"] > 0
    assert total(rows(frames, cgroup="/"), "page-faults") >= 30000
    assert all(row["kind"] == "cgroup" and "pid" not in row for row in rows(frames))


def test_an_ordinary_user_has_no_counts(ptop, family):
    if PARANOID < 1:
        pytest.skip("ordinary users may count cgroups here")
    frames = ptop.frames("--view", "cgroups", "--idle", "-n", "1", "-d", "0.1", "-e", "page-faults",
                         **AS_NOBODY)
    assert statuses(rows(frames, cgroup=next(iter(family))), "page-faults") == {"denied"}


@needs_isolation
def test_enter_goes_from_a_cgroup_to_its_processes(terminal, ptop, family, engine):
    screen = terminal(ptop, *engine, "-d", "0.2", columns=120, lines=60)
    screen.until("member1")
    screen.press("tab", "tab", "f4", next(iter(family))[1:], "enter")
    screen.until(lambda: "─ web-app " in screen.text and "─ docker 0123456789ab " in screen.text)
    screen.press("/", "x2dapp", "enter", "enter")
    screen.until(lambda: "member2" in screen.text and "member1" not in screen.text)
    screen.press("esc")
    screen.until("CGROUP")
