"""`ptop stat` beside the real `perf stat`, on this machine's kernel."""

import os
import statistics
import subprocess

import pytest

from support.programs import AS_NOBODY, PARANOID, needs_isolation, needs_perf, needs_root, perf_stat
from support.stat import counts, shape

pytestmark = needs_perf

FORMS = pytest.mark.parametrize("form", [[], ["-x,"], ["-j"]], ids=["table", "csv", "json"])
CLOCK_AND_FAULTS = ["-e", "task-clock,page-faults"]
ONE_INTERVAL = ["-I", "200", "--interval-count", "1"]


def assert_same_layout(ptop, form, *arguments, **options):
    arguments = [str(word) for word in (*form, *arguments)]
    ours = ptop.run("stat", *arguments, env={"LC_ALL": "C"}, **options)
    theirs = subprocess.run(["perf", "stat", *arguments], capture_output=True, text=True,
                            env={**os.environ, "LC_ALL": "C"}, check=True, **options)
    assert shape(ours.stderr + ours.stdout, form) == shape(theirs.stderr + theirs.stdout, form)


@pytest.fixture(autouse=True)
def perf_6_1():
    version = subprocess.run(["perf", "--version"], capture_output=True, text=True).stdout
    if "version 6.1." not in version:
        pytest.skip("the layout is that of perf 6.1")


@pytest.fixture
def busy(workload):
    process = workload.start("say", "spin=60")
    return process.said()


@FORMS
def test_default_events(ptop, form):
    if any(perf_stat("cycles", "true")):
        pytest.skip("with a PMU, perf's defaults depend on the CPU and take turns")
    assert_same_layout(ptop, form, "-ddd", "true")


@FORMS
@pytest.mark.parametrize("arguments", [
    ["-r", "3"],
    ["-I", "5000"],
    ["-I", "5000", "--summary"],
    ["-e", "duration_time,minor-faults:u,{faults,cpu-clock}"],
    ["--log-fd", "1"],
], ids=" ".join)
def test_a_command(ptop, form, arguments):
    # perf prints no interval for a command that ends before it has begun to wait.
    seconds = 0.4 if "-I" in arguments else 0
    assert_same_layout(ptop, form, *CLOCK_AND_FAULTS, *arguments, "sleep", seconds)


@FORMS
@pytest.mark.parametrize("arguments", [
    ["--timeout", "200", "-p"],
    ["--timeout", "200", "-t"],
    ["--timeout", "200", "--per-thread", "-p"],
    [*ONE_INTERVAL, "--summary", "--per-thread", "-t"],
], ids=" ".join)
def test_a_running_task(ptop, busy, form, arguments):
    assert_same_layout(ptop, form, *CLOCK_AND_FAULTS, *arguments, busy)


@needs_root
@needs_isolation
@FORMS
@pytest.mark.parametrize("split", [[], ["-A"], ["--per-core"], ["--per-socket"]], ids=" ".join)
def test_cpus(ptop, form, split):
    events = ["-e", "cpu-clock,context-switches"]
    assert_same_layout(ptop, form, "-a", *split, *events, "true")
    assert_same_layout(ptop, form, "-C", min(os.sched_getaffinity(0)), *split, *events,
                       *ONE_INTERVAL, "--summary")


@needs_root
@pytest.mark.skipif(PARANOID != 2, reason="needs kernel.perf_event_paranoid=2")
@FORMS
def test_an_ordinary_user(ptop, form):
    assert_same_layout(ptop, form, "-e", "task-clock,faults,cs,migrations,duration_time", "true",
                       **AS_NOBODY)


def test_output_file(ptop, scratch):
    path = scratch / "counts"
    arguments = ["stat", "-x,", *CLOCK_AND_FAULTS, "-o", str(path), "--append", "true"]
    subprocess.run(["perf", *arguments], check=True, env={**os.environ, "LC_ALL": "C"})
    theirs = path.read_text()
    ptop.run(*arguments)
    assert shape(path.read_text(), "-x") == 2 * shape(theirs, "-x")


@pytest.mark.parametrize("steps", [
    ["faults=20000"],
    ["thread=faults=10000", "fork=faults=10000", "join"],
], ids=["alone", "family"])
def test_page_faults_agree(ptop, workload, steps):
    command = workload.command(*steps)
    ours = [counts(ptop.run("stat", "-x,", "-e", "page-faults", *command).stderr)["page-faults"]
            for _ in range(3)]
    theirs = [perf_stat("page-faults", *command)[0] for _ in range(3)]
    assert statistics.median(line.value for line in ours) == pytest.approx(
        statistics.median(theirs), rel=0.005)
