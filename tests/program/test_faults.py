"""Each call of the counter seam fails in turn: once, and then from there on."""

import errno
import itertools
import json
import os

import pytest

from conftest import BUILD
from support.programs import Program, alone, needs_root, rows

FAULTS = 5000
MOST_CALLS = 150
ERRORS = [errno.EMFILE, errno.EACCES, errno.EIO, errno.EINVAL, errno.ENODEV]

pytestmark = pytest.mark.usefixtures("counting")


@pytest.fixture(params=["once", "lasting"])
def each_fault(request, ptop, scratch):
    """Gives the runs that went on, for the test to check. The others must have said why not."""
    def run(*arguments, program="ptop-faulty", calls=None):
        faulty = Program(BUILD / "tests" / program, {**ptop.env, "PTOP_SIM": os.devnull})
        went_on = []
        for call, error in zip(range(1, (calls or MOST_CALLS) + 1), itertools.cycle(ERRORS)):
            last = call if request.param == "once" else 1 << 30
            result = faulty.run(*arguments, status=None,
                                env={"PTOP_FAULT": f"{call} {last} {error}"})
            assert result.returncode in (0, 1), result
            if "fault:" not in result.stderr:
                assert call > 2 and result.returncode == 0, result
                break
            if not result.returncode or result.stdout:
                went_on.append(result)
            else:
                assert "\nptop: " in result.stderr, result
        else:
            assert calls, f"the calls after the first {MOST_CALLS} were not tried"
        assert went_on, "no run survived its fault, so there is nothing to check"
        return went_on
    return run


def frames_of(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def assert_right_or_marked(some_rows, result, most=FAULTS + 200):
    counters = [row["counters"]["page-faults"] for row in some_rows]
    count = sum(counter["value"] or 0 for counter in counters)
    marked = {counter["status"] for counter in counters} - {"exact", "idle"}
    assert count <= most and (count >= FAULTS or marked), result


@pytest.mark.parametrize("engine", ["task", "switch"])
def test_the_monitor(request, each_fault, workload, engine):
    if engine == "switch":
        request.getfixturevalue("bpf")
    for result in each_fault("--engine", engine, "--format", "json", "-e", "{page-faults,cs}",
                             "--", workload.path, f"faults={FAULTS}"):
        assert_right_or_marked(rows(frames_of(result)), result)


@alone
@pytest.mark.parametrize("each_fault", ["once"], indirect=True)
def test_a_reopened_counter_brings_no_neighbours_faults(each_fault, workload, bpf):
    for cpu in sorted(os.sched_getaffinity(0))[:4]:
        workload.start(f"pin={cpu}", "say", "storm=100").said()
    for result in each_fault("--engine", "switch", "--format", "json", "-e", "page-faults", "--",
                             workload.path, f"faults={FAULTS}"):
        assert_right_or_marked(rows(frames_of(result)), result)


@needs_root
@pytest.mark.parametrize("view, wanted", [("cpus", {}), ("cgroups", {"cgroup": "/"})])
@alone
def test_the_other_views(ptop, each_fault, workload, view, wanted):
    arguments = ("--engine", "task", "--view", view, "--idle", "-e", "page-faults", "--",
                 workload.path, f"faults={FAULTS}")
    if not 0 < len(rows(ptop.frames(*arguments))) <= 8:
        pytest.skip("too many calls on this machine")
    for result in each_fault("--format", "json", *arguments):
        assert_right_or_marked(rows(frames_of(result), **wanted), result, most=1e9)


@alone  # The target must get a CPU within each brief interval.
def test_hardware_ratios(each_fault, workload):
    pid = workload.start("say", "spin=100").said()
    for result in each_fault("--format", "json", "-e", "{cycles,instructions}", "-p", pid,
                             "-n", "1", "-d", "0.05", program="ptop-faulty-sim"):
        [row] = rows(frames_of(result))
        if row["metric_status"]["ipc"] == "exact":
            assert row["metrics"]["ipc"] == pytest.approx(2, rel=0.01), result
        assert row["metrics"]["ipc"] != 0, result
        assert not row["metrics"]["cpu"] or row["counters"]["cycles"]["value"] != 0, result


@pytest.mark.parametrize("target", [[], pytest.param(["-a"], marks=needs_root)], ids=str)
def test_stat(each_fault, workload, target):
    for result in each_fault("stat", "-j", "--log-fd", "1", *target, "-e", "page-faults",
                             workload.path, f"faults={FAULTS}"):
        [line] = frames_of(result)
        value, share = line["counter-value"], line["pcnt-running"]
        assert value == "<not supported>" or share < 100 or float(value) >= FAULTS, result


def test_profile(each_fault, workload):
    for result in each_fault("profile", "--format", "json", "-e", "cpu-clock", "-F", "1000", "--",
                             workload.path, "spin=0.1"):
        assert json.loads(result.stdout)["samples"] > 0 or "\nptop: " in result.stderr, result


def test_doctor(each_fault):
    for result in each_fault("doctor", "--json", program="ptop-faulty-sim", calls=15):
        status = {event["event"]: event["status"] for event in json.loads(result.stdout)["events"]}
        assert not {status["cycles"], status["instructions"]} & {"reads_zero",
                                                                 "implausible"}, result
