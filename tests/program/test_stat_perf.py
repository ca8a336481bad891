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
import time

import pytest

from support.programs import (AS_NOBODY, HAS_PERF, IS_ROOT, PARANOID, Program, alone,
                              needs_isolation, needs_perf, needs_root, perf_stat)
from support.stat import counts, rows, shape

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
    text = re.sub(r"\bS\d+-D\d+ *", in_place("SN-DN"), text)
    text = re.sub(r"\bN\d+ *", in_place("NN"), text)
    text = re.sub(r"\bS\d+ *", in_place("SN"), text)
    lines = shape(text, form)
    # A machine has any number of CPUs, cores, sockets and nodes.
    for size in 1, 2:
        for at in reversed(range(len(lines))):
            block = lines[at:at + size]
            if block == lines[at + size:at + 2 * size] and all(
                    re.search(r'CPUN|\b[SN]N\b|"cpu"', line) for line in block):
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
    ["-I", "5000", "--summary", "--no-csv-summary"],
    ["-g", "--all-user", "--no-scale", "--hybrid-merge", "--no-merge", "--metric-no-group",
     "--metric-no-merge", "--td-level", "1"],
    ["--pre", "echo before", "--post", "echo after", "-r", "2"],
    ["--quiet"],
    ["-e", "cs:W,cs:S,cs:P,cs:I,{cs,faults}:W"],
], ids=" ".join)
def test_a_command(assert_same_layout, form, arguments):
    # perf prints no interval for a command that ends before it has begun to wait.
    seconds = 0.4 if "-I" in arguments else 0
    assert_same_layout(form, *CLOCK_AND_FAULTS, *arguments, "sleep", seconds)


@pytest.mark.parametrize("arguments", [
    "--null", "--null -r 3", "-n -d", "-B -e faults", "--table -r 3 -e faults", "--table -n -r 2",
    "--metric-only -e task-clock,faults"])
def test_the_table(assert_same_layout, arguments):
    assert_same_layout([], *arguments.split(), "sleep", 0.01)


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
@pytest.mark.parametrize("split", [[], ["-A"], ["--per-core"], ["--per-socket"], ["--per-die"],
                                   ["--per-node"]], ids=" ".join)
def test_cpus(assert_same_layout, form, split):
    events = ["-e", "cpu-clock,context-switches"]
    assert_same_layout(form, "-a", *split, *events, "true")
    assert_same_layout(form, "-C", min(os.sched_getaffinity(0)), *split, *events,
                       *ONE_INTERVAL, "--summary")


@needs_root
@needs_isolation
@pytest.mark.parametrize("form", [[], ["-x;"]], ids=["table", "csv"])
@pytest.mark.parametrize("flags", ["-aA", "-aA --percore-show-thread"])
def test_an_event_for_whole_cores(assert_same_layout, form, flags):
    assert_same_layout(form, *flags.split(), "-e", "software/config=3,percore=1/", "true")


@needs_root
@needs_isolation
def test_each_cgroup(ptop, assert_same_layout):
    arguments = ["-a", "-e", "cs,faults", "--for-each-cgroup", "/", "sleep", 0.01]
    if ptop.run("stat", "-a", "-e", "cs", "-G", "/", "true", status=None).returncode:
        pytest.skip("cgroups cannot be counted here")
    # Not the table: perf's mark for an estimate comes and goes with the kernel's times.
    assert_same_layout(["-x,"], *arguments)


@needs_root
@needs_isolation
@alone  # The kernel keeps one clock for all the events of a cgroup.
def test_a_cgroups_time_starts_with_the_run(ptop):
    arguments = ["stat", "-aA", "-x,", "-e", "cs", "-G", "/", "true"]
    if ptop.run(*arguments, status=None).returncode:
        pytest.skip("cgroups cannot be counted here")
    time.sleep(0.3)  # Some kernels add the time since that run to the next.
    start = time.monotonic_ns()
    lines = rows(ptop.run(*arguments).stderr)
    elapsed = time.monotonic_ns() - start
    assert lines and all(int(row[5]) < elapsed and row[6] == "100.00" for row in lines)


@needs_root
@needs_isolation
@pytest.mark.parametrize("form", [[], ["-x,"]], ids=["table", "csv"])
def test_titles_of_figures(ptop, assert_same_layout, form):
    if "<not supported>" not in ptop.run("stat", "-e", "cycles", "true", status=None).stderr:
        pytest.skip("the kept figures are those of a machine with no PMU")
    assert_same_layout(form, "--metric-only", "-aA", "-e", "cycles,instructions,cpu-clock",
                       *ONE_INTERVAL)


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


@needs_perf
@pytest.mark.parametrize("mode", ["--all-user", "--all-kernel"])
def test_one_mode_agrees(ptop, workload, mode):
    arguments = ["-x,", mode, "-e", "faults:uk", *workload.command("faults=5000")]
    ours = counts(ptop.run("stat", *arguments).stderr)["faults:uk"].value
    assert ours == pytest.approx(5000 if mode == "--all-user" else 0, abs=500)
    assert ours == pytest.approx(counts(perf(*arguments))["faults:uk"].value, abs=50)


REGION = """
    tell() { printf "$1" >&$CONTROL; IFS= read -r -d '' -u $ACK reply; printf %s "$reply"; }
    $WORK faults=7000; tell 'enable\\n'; $WORK faults=3000; tell 'disable\\n'
    $WORK faults=9000; tell 'ping\\n'; tell 'enable\\n'; $WORK faults=2000; tell 'disable\\n'
    $WORK faults=8000"""


@pytest.mark.parametrize("kind", ["fifo", "fd"])
def test_a_controlled_region(ptop, workload, scratch, kind):
    paths = [scratch / "control", scratch / "ack"]
    for path in paths:
        os.mkfifo(path)
    with open(paths[0], "r+b", 0) as control, open(paths[1], "r+b", 0) as ack:
        fds = [control.fileno(), ack.fileno()]
        arguments = ["-x,", "-e", "faults", "-D", -1, "--control",
                     kind + ":{},{}".format(*(paths if kind == "fifo" else fds)), "bash", "-c",
                     f"CONTROL={fds[0]} ACK={fds[1]} WORK={workload.path}; {REGION}"]
        result = ptop.run("stat", *arguments, pass_fds=fds)
        assert result.stdout == 5 * "ack\n"
        ours = counts(result.stderr)["faults"]
        # Starting the programs of the two regions takes some more, most of all with a sanitizer.
        assert 5000 < ours.value < 12000 and ours.percent == 100
        if HAS_PERF_6_1:
            [theirs] = re.findall(r"^(\d+),", perf(*arguments, pass_fds=fds), re.M)
            assert ours.value == pytest.approx(int(theirs), rel=0.05)


@needs_root
def test_filters_and_patterns_count_known_calls(ptop):
    mounted = ["unshare", "-m", "sh", "-c",
               '[ -d /sys/kernel/tracing/events ] || mount -t tracefs tracefs /sys/kernel/tracing'
               ' && [ -d /sys/kernel/tracing/events/syscalls ] && exec "$@"', "sh"]
    if subprocess.run([*mounted, "true"]).returncode:
        pytest.skip("no system-call tracepoints here")

    def run(program, *filters, status=0):
        return Program(mounted[0], ptop.env).run(
            *mounted[1:], program, "stat", "-x,", "-e", "syscalls:sys_enter_wri?e",
            *(f"--filter={each}" for each in filters), "sh", "-c",
            "echo a; echo bb; sh -c 'echo cc; echo d'", status=status).stderr

    for program in [ptop.path, *["perf"] * HAS_PERF]:
        assert re.search("^4,,syscalls:sys_enter_write,", run(program, "fd == 1"), re.M)
        assert re.search("^2,,syscalls:sys_enter_write,", run(program, "count == 3", "fd == 1"),
                         re.M)
    assert "rejects the filter" in run(ptop.path, "no_such_field == 1", status=1)
