"""`ptop stat` and libptop on the lab's PMU, beside the real `perf stat`."""

import statistics

import pytest

from support.stat import counts, line_of, rows, shape

WORK = 100_000_000
LOOP = f"workload loop={WORK // 2}"
FAMILY = f"{LOOP} faults=5000 fork=loop={WORK // 2} join"
FORMS = {"table": "", "csv": "-x,", "json": "-j"}
PAIRS = ",".join(8 * ["{cycles:u,instructions:u}"])
IN_CGROUP = "sh -c 'echo $$ >/sys/fs/cgroup/{}/cgroup.procs; exec {}'"
LAYOUTS = {
    "default": "-ddd true",
    "repeats": "-r 2 -e task-clock,cycles,instructions true",
    "intervals": "-I 5000 --summary -e task-clock,cycles,instructions sleep 0.2",
    "cpus": "-a -A -e cpu-clock,cycles,instructions true",
    "cgroup": "-a -e cpu-clock,cycles,instructions -G a " + IN_CGROUP.format("a", "true"),
}
AGENT = ("stat --all-cpus --field-separator , --log-fd 1 --event cycles --cgroup a "
         "--event cycles --cgroup b -- sleep 1")


@pytest.fixture(scope="module")
def outputs(lab):
    jobs = {"cgroups": "mkdir /sys/fs/cgroup/a /sys/fs/cgroup/b",
            "library": "library-pmu",
            "example": "example-block"}
    for program in "perf", "ptop":
        for layout, arguments in LAYOUTS.items():
            for form, flag in FORMS.items():
                jobs[f"{program} {layout} {form}"] = f"{program} stat {flag} {arguments}"
        jobs[f"{program} counts"] = "; ".join(
            3 * [f"{program} stat -x, -e instructions,page-faults {FAMILY}"])
    as_nobody = f"su nobody -c 'ptop stat -x, {LOOP} naps=50'"
    jobs.update({
        "exact": f"ptop stat -x, -e '{{branches,cycles:u,instructions:u}}' {LOOP}",
        "turns": f"ptop stat -x, -e '{PAIRS}' workload loop={2 * WORK}",
        "metric": f"ptop stat -x, -M ipc {LOOP}",
        "agent": IN_CGROUP.format("a", f"workload sleep=0.4 loop={WORK // 2}") + " & "
        + IN_CGROUP.format("b", f"workload sleep=0.4 loop={WORK // 4}")
        + f" & ptop {AGENT}; wait",
        "level 3": as_nobody,
        "level 2": f"sysctl -qw kernel.perf_event_paranoid=2; {as_nobody}",
        "registers": "sysctl -qw kernel.perf_user_access=1; library-pmu registers",
    })
    return lab.outputs({name: "export LC_ALL=C; " + job for name, job in jobs.items()})


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_layout_is_perfs(outputs, layout, form):
    ours, theirs = (outputs[f"{name} {layout} {form}"] for name in ("ptop", "perf"))
    assert "insn per cycle" in theirs
    assert shape(ours, FORMS[form]) == shape(theirs, FORMS[form])


@pytest.mark.parametrize("event", ["instructions", "page-faults"])
def test_counts_are_perfs(outputs, event):
    """Medians, since the kernel's work can differ by 0.5% between two runs of perf itself."""
    ours, theirs = (statistics.median(int(row[0]) for row in rows(outputs[f"{name} counts"])
                                      if row[2] == event) for name in ("ptop", "perf"))
    assert ours == pytest.approx(theirs, rel=0.005)


def test_known_instructions_beside_an_unsupported_leader(outputs):
    lines = counts(outputs["exact"])
    assert lines["branches"].value == "<not supported>"
    assert WORK <= lines["instructions"].value <= WORK * 1.002
    assert lines["instructions"].figure == 0.5


def test_groups_that_take_turns_scale_to_the_known_count(outputs):
    lines = [line_of(row) for row in rows(outputs["turns"])[1::2]]
    assert len(lines) == 8
    for line in lines:
        assert line.value == pytest.approx(4 * WORK, rel=0.02)
        assert line.percent == pytest.approx(37.5, abs=3)
        assert line.figure == 0.5


def test_a_metric(outputs):
    assert ["0.50", "ipc"] in [row[-2:] for row in rows(outputs["metric"])]


def test_a_cluster_agents_call(outputs):
    first, second = rows(outputs["agent"])
    assert (first[2:4], second[2:4]) == (["cycles", "a"], ["cycles", "b"])
    assert int(first[0]) == pytest.approx(2 * WORK, rel=0.1)
    assert int(second[0]) == pytest.approx(WORK, rel=0.1)


def test_an_ordinary_user(outputs):
    assert "perf_event_paranoid is 3 (run with CAP_SYS_ADMIN" in outputs["level 3"]
    lines = counts(outputs["level 2"])
    assert lines["instructions"].event == "instructions:u"
    assert WORK <= lines["instructions"].value <= WORK * 1.002
    assert lines["context-switches"].value >= 45


@pytest.mark.parametrize("job", ["library", "registers"])
def test_the_library(outputs, job):
    assert "PASSED" in outputs[job] and "FAILED" not in outputs[job], outputs[job]


def test_the_example_counts_instructions(outputs):
    count, event = outputs["example"].split()
    assert event == "instructions" and 3e6 < int(count) < 2e7  # a million short turns


def test_a_cpu_that_goes_offline_is_marked_and_counted_again(lab):
    switch = "/sys/devices/system/cpu/cpu1/online"
    output = lab.outputs({"hotplug": (
        "ptop stat -x, -C 1 -e cpu-clock -I 200 --summary "
        f"sh -c 'sleep 0.3; echo 0 >{switch}; sleep 0.7; echo 1 >{switch}; sleep 0.9'")},
        "--cpus", "2")["hotplug"]
    *intervals, summary = [line_of(row[1:]) for row in rows(output)]
    assert "<not counted>" in [line.value for line in intervals]
    assert intervals[-2].percent == 100 and intervals[-2].figure == pytest.approx(1, abs=0.1)
    assert 20 < summary.percent < 80
