"""Each CPU's screens, on the simulated PMU. A wrong encoding there counts nothing."""

import os
import re

import pytest

from support.machines import ALDER_LAKE, BIG_LITTLE, P_CORE_EVENTS, RAPL, arm, pmu, x86
from support.programs import rows

SHARES = ("retiring", "bad_speculation", "frontend_bound", "backend_bound")
# Every CPU below is given counts that mean 40%, 10%, 20% and 30% of its slots.
SKYLAKE = {"r003c": 1, "r02c2": 1.6, "r010e": 1.8, "r010d": 0.05, "r019c": 0.8}
SKYLAKE_SHARED = {"r003c": 2, "r02c2": 2.4, "r010e": 2.7, "r010d": 0.1, "r019c": 1.2,
                  "r013c": 0.1, "r023c": 0.05}
P_CORE = {"r8000": 2.4, "r8100": 0.6, "r8200": 1.2, "r8300": 1.8}
E_CORE = {"rc2": 2, "r73": 0.5, "r71": 1, "r74": 1.5}


def zen(width):
    return {"r76": 1, "rc1": 0.4 * width, "r07aa": 0.5 * width, "r1000001a0": 0.2 * width,
            "r100001ea0": 0.3 * width}


def neoverse(width, extra=0):
    # 1 mispredict in 100 cycles; 46% of slots filled, and 40 of those 46 retired.
    return {"r11": 1, "r10": 0.01, "r3a": 0.4, "r3b": 0.46, "r3f": 0.54 * width + extra,
            "r3e": 0.21 * width + extra, "r3d": 0.33 * width}


@pytest.fixture
def measure(sim, tree, workload):
    """The rows of a screen, for a busy task or for the CPUs.

    A running task's CPU time and counters are read at different moments. A test that compares the
    two asks for `whole_run`, where both are read after the task has ended.
    """
    def run(screen, files, rates, *scenario, view="tasks", whole_run=False):
        sim.scenario(f"root {tree(files)}", *scenario,
                     *(f"rate * {event} {rate}" for event, rate in rates.items()))
        if view == "cpus":
            target = ["-n", "1", "-d", "1"]  # The CPUs are read one after another.
        elif whole_run:
            target = ["-d", "60", "--", workload.path, "loop=3e8"]
        else:
            target = ["-n", "1", "-d", "0.2", "-p", workload.start("say", "spin=60").said()]
        return rows(sim.frames("--screen", screen, "--view", view, *target))
    return run


@pytest.mark.parametrize("files, rates, counters", [
    (x86("GenuineIntel", 6, 0x8e), SKYLAKE, 5),
    (x86("GenuineIntel", 6, 0x55, smt=True), SKYLAKE_SHARED, 5),
    ({**x86("GenuineIntel", 6, 0x6a), **pmu("cpu", 4, events=P_CORE_EVENTS)}, P_CORE, 9),
    (x86("AuthenticAMD", 25, 0x11), zen(6), 6),
    (x86("AuthenticAMD", 25, 0x61), zen(6), 6),
    (x86("AuthenticAMD", 26, 0x44), zen(8), 6),
    (arm(0xd49, 3), neoverse(5), 6),
    (arm(0xd49, 0), neoverse(5, extra=1), 6),
    (arm(0xd4f), neoverse(8), 6),
], ids="skylake skylake-smt icelake genoa raphael zen5 n2 n2-r0p0 v2".split())
def test_top_down_beside_the_watchdog(measure, files, rates, counters):
    [row] = measure("topdown", files, rates, f"counters {counters}", "reserved 1")
    assert [row["metrics"][name] for name in SHARES] == pytest.approx([40, 10, 20, 30], abs=0.01)
    assert not any("part" in counter for counter in row["counters"].values()), "a group was split"


def test_top_down_is_not_guessed_on_zen_3(measure):
    [row] = measure("topdown", x86("AuthenticAMD", 25, 0x21), zen(6))
    assert {row["metric_status"][name] for name in SHARES} == {"not_supported"}


@pytest.mark.parametrize("view", ["tasks", "cpus"])
def test_top_down_on_both_core_types(measure, view):
    for row in measure("topdown", ALDER_LAKE, {**P_CORE, **E_CORE}, "core 4 0.5 0", "core 10 0.5 1",
                       view=view):
        assert [row["metrics"][name] for name in SHARES] == pytest.approx([40, 10, 20, 30],
                                                                          abs=0.01)


@pytest.mark.parametrize("files, types, names", [
    (ALDER_LAKE, (4, 10), ["P", "E"]), (BIG_LITTLE, (8, 9), ["cortex_a53", "cortex_a72"])])
def test_hybrid_cpus_in_both_views(measure, files, types, names):
    scenario = (f"core {types[0]} 0.25 0", f"core {types[1]} 0.75 1", f"speed {types[1]} 0.5")
    cpus = measure("overview", files, {}, *scenario, view="cpus")
    assert [row["core_type"] for row in cpus] == names
    cycles = [row["counters"]["cycles"]["value"] for row in cpus]
    assert cycles[1] / cycles[0] == pytest.approx(0.5, rel=0.2)
    [task] = measure("power", files, {}, *scenario, whole_run=True)
    assert task["counters"]["cycles"]["coverage"] > 0.85
    assert task["metrics"]["ghz"] == pytest.approx(0.25 * 3 + 0.75 * 1.5, rel=0.2)


def test_one_silent_core_type_is_found(measure):
    if not {0, 1} <= os.sched_getaffinity(0):
        pytest.skip("needs CPUs 0 and 1")
    [row] = measure("overview", ALDER_LAKE, {}, "core 4 0.5 0", "core 10 0.5 1", "speed 10 0")
    assert row["metric_status"]["ipc"] == "unreliable"


def test_a_total_never_mixes_core_types(sim, tree, terminal):
    sim.scenario(f"root {tree(ALDER_LAKE)}", "core 4 0.5 0", "core 10 0.5 1", "counters 12",
                 "missing cache-misses 10")
    screen = terminal(sim, "--view", "cpus", "-d", "0.2", "-p", os.getpid(), columns=160)
    screen.until(lambda: re.search(r"IPC +2\.00 .*LLC-MISS% +n/a", screen.lines[2])
                 and " 10.0" in screen.text)


def test_an_event_of_one_core_type_is_not_scaled_up(sim, tree, workload):
    sim.scenario(f"root {tree(ALDER_LAKE)}", "core 4 0.25 0", "core 10 0.75 1")
    [row] = rows(sim.frames("-d", "60", "-e", "cpu_core/instructions/,instructions", "--",
                            workload.path, "spin=0.3"))
    own, both = row["counters"].values()
    assert own["status"] == "exact" and own["value"] / both["value"] == pytest.approx(0.25, 0.05)


@pytest.mark.parametrize("screen, rates, expected", [
    ("branch", {}, {"branch_share": 100 / 6, "branch_miss": 2, "branch_mpki": 20 / 6, "wasted": 0}),
    ("cache", {"L1-dcache-loads": 2, "L1-dcache-load-misses": 0.1},
     {"cache_miss": 10, "cache_mpki": 5 / 6, "l1d_miss": 5}),
    ("tlb", {"dTLB-load-misses": 0.012, "iTLB-load-misses": 0.003},
     {"dtlb_mpki": 2, "itlb_mpki": 0.5}),
    ("stalls", {"stalled-cycles-frontend": 0.3, "stalled-cycles-backend": 1.5},
     {"frontend_stalls": 10, "backend_stalls": 50}),
])
def test_the_general_screens(measure, screen, rates, expected):
    [row] = measure(screen, {}, rates, "counters 5", "reserved 1")
    assert {name: row["metrics"][name] for name in expected} == pytest.approx(expected, rel=0.05)


def test_wasted_cycles(measure):
    [row] = measure("overview", {}, {"instructions": 1.5}, whole_run=True)
    assert row["metrics"]["wasted"] == pytest.approx(2.25e9 * row["metrics"]["cpu"] / 100, rel=0.2)


def test_a_package_is_read_once_and_in_watts(measure):
    first, second = measure("power", RAPL, {"r2": 50 * 2 ** 32 / 1e9}, view="cpus")
    assert first["metric_status"]["package_watts"] == "not_supported"
    assert second["metrics"]["package_watts"] == pytest.approx(50, rel=0.2)
    assert second["counters"]["energy_package"].items() >= {
        "unit": "Joules", "scale": 2 ** -32}.items()


@pytest.mark.parametrize("files, title, alert", [
    (x86("GenuineIntel", 6, 0x8e), "LLC-MISS%", None), (arm(0xd0c), "L1D-MISS%", "bad"),
    (x86("AuthenticAMD", 26, 0x44), "L2-MISS%", "warn"), ({}, "CACHE-MISS%", "warn")])
def test_the_cache_column_names_its_level(measure, sim, files, title, alert):
    [row] = measure("overview", files, {"cache-misses": 0.0125})
    assert row["alerts"].get("cache_miss") == alert
    assert f"title = {title}\n" in sim.run("config").stdout
