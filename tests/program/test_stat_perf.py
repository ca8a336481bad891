"""`ptop stat` beside `perf stat`, on this machine's kernel.

ptop prints the layout of perf 6.1. Every layout is compared with one that was kept from that
version, and also with the installed perf's if it is 6.1. To keep the layouts of new cases, run this
file as root with perf 6.1, no PMU, and PTOP_KEEP_LAYOUTS=1.
"""

import itertools
import json
import os
import pathlib
import re
import statistics
import subprocess

import pytest

from support.programs import (AS_NOBODY, HAS_PERF, IS_ROOT, PARANOID, needs_isolation, needs_perf,
                              needs_root, perf_stat)
from support.stat import counts, shape

pytestmark = pytest.mark.usefixtures("counting")

FORMS = pytest.mark.parametrize("form", [[], ["-x,"], ["-j"]], ids=["table", "csv", "json"])
CLOCK_AND_FAULTS = ["-e", "task-clock,page-faults"]
ONE_INTERVAL = ["-I", "200", "--interval-count", "1"]
KEPT = pathlib.Path(__file__).parents[1] / "recordings/perf-6.1-layouts.json"
HAS_PERF_6_1 = HAS_PERF and b"version 6.1." in subprocess.check_output(["perf", "--version"])


def perf(*arguments, **options):
    result = subprocess.run(["perf", "stat", *map(str, arguments)], capture_output=True, text=True,
                            env={**os.environ, "LC_ALL": "C"}, check=True, **options)
    return result.stderr + result.stdout


def shape_anywhere(text, form):
    """The shape of the output, without the ids of this machine's tasks and CPUs."""
    def in_place(name):
        return lambda found: name.ljust(len(found[0])) if found[0].endswith(" ") else name

    text = re.sub(r"(?<=id ')\d+|(?<=CPU\(s\) )\d+", "N", text)
    text = re.sub(r"workload-\d+ *", in_place("workload-N"), text)
    text = re.sub(r"\bCPU\d+ *", in_place("CPUN"), text)
    text = re.sub(r"\bS\d+-D\d+-C\d+ *", in_place("SN-DN-CN"), text)
    text = re.sub(r"\bS\d+ *", in_place("SN"), text)
    lines = shape(text, form)
    # A machine has any number of CPUs, cores and sockets.
    for size in 1, 2:
        for at in reversed(range(len(lines))):
            block = lines[at:at + size]
            if block == lines[at + size:at + 2 * size] and all(
                    re.search(r'CPUN|\bSN\b|"cpu"', line) for line in block):
                del lines[at:at + size]
    return lines


def comparable(lines):
    """The layouts were kept as root. Another user's events end in :u, which moves the padding."""
    return lines if IS_ROOT else [re.sub(r":u\b", "", line).split() for line in lines]


@pytest.fixture
def assert_kept_layout(request):
    numbers = itertools.count(1)

    def check(text, form):
        key, kept = f"{request.node.name} {next(numbers)}", json.loads(KEPT.read_text())
        assert comparable(shape_anywhere(text, form)) == comparable(kept[key])

    def keep(text, form):
        kept = json.loads(KEPT.read_text())
        kept[f"{request.node.name} {next(numbers)}"] = shape_anywhere(text, form)
        KEPT.write_text(json.dumps(kept, indent=0, sort_keys=True) + "\n")

    return keep if os.getenv("PTOP_KEEP_LAYOUTS") and HAS_PERF_6_1 else check


@pytest.fixture
def assert_same_layout(ptop, assert_kept_layout):
    def check(form, *arguments, **options):
        result = ptop.run("stat", *form, *arguments, env={"LC_ALL": "C"}, **options)
        text = result.stderr + result.stdout
        if HAS_PERF_6_1:
            assert shape(text, form) == shape(perf(*form, *arguments, **options), form)
        assert_kept_layout(text, form)
    return check


@pytest.fixture
def busy(workload):
    process = workload.start("say", "spin=60")
    return process.said()


@FORMS
def test_default_events(ptop, assert_same_layout, form):
    if "<not supported>" not in ptop.run("stat", "-e", "cycles", "true", status=None).stderr:
        pytest.skip("with a PMU, perf's defaults depend on the CPU and take turns")
    assert_same_layout(form, "-ddd", "true")


@FORMS
@pytest.mark.parametrize("arguments", [
    ["-r", "3"],
    ["-I", "5000"],
    ["-I", "5000", "--summary"],
    ["-e", "duration_time,minor-faults:u,{faults,cpu-clock}"],
    ["--log-fd", "1"],
], ids=" ".join)
def test_a_command(assert_same_layout, form, arguments):
    # perf prints no interval for a command that ends before it has begun to wait.
    seconds = 0.4 if "-I" in arguments else 0
    assert_same_layout(form, *CLOCK_AND_FAULTS, *arguments, "sleep", seconds)


@FORMS
@pytest.mark.parametrize("arguments", [
    ["--timeout", "200", "-p"],
    ["--timeout", "200", "-t"],
    ["--timeout", "200", "--per-thread", "-p"],
    [*ONE_INTERVAL, "--summary", "--per-thread", "-t"],
], ids=" ".join)
def test_a_running_task(assert_same_layout, busy, form, arguments):
    assert_same_layout(form, *CLOCK_AND_FAULTS, *arguments, busy)


@needs_root
@needs_isolation
@FORMS
@pytest.mark.parametrize("split", [[], ["-A"], ["--per-core"], ["--per-socket"]], ids=" ".join)
def test_cpus(assert_same_layout, form, split):
    events = ["-e", "cpu-clock,context-switches"]
    assert_same_layout(form, "-a", *split, *events, "true")
    assert_same_layout(form, "-C", min(os.sched_getaffinity(0)), *split, *events,
                       *ONE_INTERVAL, "--summary")


@needs_root
@pytest.mark.skipif(PARANOID != 2, reason="needs kernel.perf_event_paranoid=2")
@FORMS
def test_an_ordinary_user(assert_same_layout, form):
    assert_same_layout(form, "-e", "task-clock,faults,cs,migrations,duration_time", "true",
                       **AS_NOBODY)


def test_output_file(ptop, scratch, assert_kept_layout):
    path = scratch / "counts"
    arguments = ["-x,", *CLOCK_AND_FAULTS, "-o", path, "--append", "true"]
    if HAS_PERF_6_1:
        perf(*arguments)
    else:
        ptop.run("stat", *arguments)
    first = path.read_text()
    ptop.run("stat", *arguments)
    assert shape(path.read_text(), "-x") == 2 * shape(first, "-x")
    assert_kept_layout(first, "-x")


@needs_perf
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
